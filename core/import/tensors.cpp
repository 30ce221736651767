#include "core/import/tensors.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "onnxconv/runtime/numbers.hpp"

namespace onnxconv::core {
namespace {

namespace fs = std::filesystem;

size_t stored_size(const Type& type) {
  return (type.count() * static_cast<size_t>(element_type(type.element).bits) + 7) / 8;
}

// The typed fields hold each element, or each byte of packed ones, in the low bytes of a number.
template <class Field>
MappedFile narrowed(const Field& field, size_t width) {
  const auto bytes = std::make_shared<std::string>(static_cast<size_t>(field.size()) * width, '\0');
  char* target = bytes->data();
  for (const auto number : field) {
    std::memcpy(target, &number, width);
    target += width;
  }
  return {*bytes, bytes};
}

MappedFile typed_data(const onnx::TensorProto& tensor) {
  // Elements that do not divide a byte get a number each.
  if (const int bits = element_type(tensor.data_type()).bits; bits < 8 && 8 % bits != 0) {
    const MappedFile each = narrowed(tensor.int32_data(), 1);
    const auto packed =
        std::make_shared<std::string>(pack_elements(std::as_bytes(std::span(each.bytes)), bits));
    return {*packed, packed};
  }
  const size_t width = element_type(tensor.data_type()).bytes();
  switch (tensor.data_type()) {
    case element::float32:
      return narrowed(tensor.float_data(), width);
    case element::float64:
      return narrowed(tensor.double_data(), width);
    case element::int64:
      return narrowed(tensor.int64_data(), width);
    case element::uint32:
    case element::uint64:
      return narrowed(tensor.uint64_data(), width);
    default:
      return narrowed(tensor.int32_data(), width);
  }
}

size_t parse_size(const std::string& text) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    refuse("its external data has the offset or length {}, which is no size", quote(text));
  }
  return number;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

fs::path TensorReader::locate(const std::string& location) const {
  if (file_.empty()) {
    refuse("its data is in the external file {}, but bytes lie in no folder: give the model's path",
           quote(location));
  }
  const fs::path relative = fs::path(location).lexically_normal();
  if (location.empty() || location.find('\0') != std::string::npos || relative.is_absolute() ||
      std::ranges::count(relative, "..") > 0) {
    refuse("its external data is at {}, but must lie within the model's folder", quote(location));
  }
  const fs::path folder = fs::absolute(file_).parent_path();
  if (!fs::exists(folder / relative)) {
    refuse("its external data file {} is missing: copy it beside the model", quote(location));
  }
  // In the Hugging Face cache, the model and its data are both links into a folder of blobs.
  fs::path target = fs::canonical(folder / relative);
  const fs::path model_target = fs::canonical(file_).parent_path();
  bool allowed = is_inside(target, fs::canonical(folder)) ||
                 (fs::is_symlink(file_) && is_inside(target, model_target));
  for (fs::path up = fs::canonical(folder); up != up.parent_path(); up = up.parent_path()) {
    if (up.filename() != "snapshots") continue;
    allowed = allowed || is_inside(target, up.parent_path() / "blobs") ||
              is_inside(target, up.parent_path().parent_path() / "blobs");
  }
  if (!allowed) {
    refuse("its external data {} is a link out of the model's folder: copy the file there",
           quote(location));
  }
  return target;
}

std::vector<fs::path> TensorReader::files() const {
  std::vector<fs::path> files;
  if (!file_.empty()) files.push_back(file_);
  for (const auto& [location, mapped] : mapped_) {
    files.push_back(file_.parent_path() / location);
  }
  return files;
}

bool TensorReader::lacks_file_of(const onnx::TensorProto& tensor) const {
  return std::ranges::any_of(tensor.external_data(), [&](const auto& entry) {
    const auto found = mapped_.find(entry.value());
    return entry.key() == "location" && found != mapped_.end() && found->second.mapping == nullptr;
  });
}

MappedFile TensorReader::external_data(const onnx::TensorProto& tensor, size_t expected_size) {
  std::string location;
  size_t offset = 0;
  size_t length = expected_size;
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = parse_size(entry.value());
    if (entry.key() == "length") length = parse_size(entry.value());
  }
  MappedFile& file = mapped_[location];
  if (file.mapping == nullptr) {
    MappedFile opened = map_file(locate(location));
    if (is_lfs_pointer(opened.bytes)) {
      refuse("its external data {} is a Git LFS pointer: run `git lfs pull`", quote(location));
    }
    file = std::move(opened);
  }
  if (offset > file.bytes.size() || length > file.bytes.size() - offset) {
    refuse("it needs {} bytes at offset {} of {}, which has only {}: is that file truncated?",
           length, offset, quote(location), file.bytes.size());
  }
  return {file.bytes.substr(offset, length), file.mapping};
}

Value* TensorReader::from_bytes(const Type& type, const MappedFile& data) {
  if (data.bytes.size() != stored_size(type)) {
    refuse("it holds {} bytes, but {} takes {}", data.bytes.size(), print_type(model_.dims, type),
           stored_size(type));
  }
  const ElementType& stored = element_type(type.element);
  const bool aligned = reinterpret_cast<uintptr_t>(data.bytes.data()) % stored.bytes() == 0;
  if (stored.bits >= 8 && aligned && type.element != element::boolean && !data.bytes.empty()) {
    Value* value = model_.new_value("");
    value->type = type;
    value->constant = std::shared_ptr<const void>(data.mapping, data.bytes.data());
    return value;
  }
  const auto [value, bytes] = model_.new_constant(type);
  const auto* packed = reinterpret_cast<const uint8_t*>(data.bytes.data());
  for (int64_t i = 0; i < std::ssize(value->bytes()); ++i) {
    const unsigned element = bit_field(packed, i, std::min(stored.bits, 8));
    bytes[i] = static_cast<std::byte>(type.element == element::boolean ? element != 0 : element);
  }
  return value;
}

Value* TensorReader::read_unnamed(const onnx::TensorProto& tensor) {
  const Type type = fixed_type(tensor.data_type(), tensor.dims());
  check_supported(model_.dims, type, "it");
  if (type.element == element::string) {
    if (static_cast<size_t>(tensor.string_data_size()) != type.count()) {
      refuse("it holds {} strings, but is {}", tensor.string_data_size(),
             print_type(model_.dims, type));
    }
    return model_.new_strings(type, {tensor.string_data().begin(), tensor.string_data().end()});
  }
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
    return from_bytes(type, external_data(tensor, stored_size(type)));
  }
  return from_bytes(type, tensor.raw_data().empty() ? typed_data(tensor)
                                                    : MappedFile{tensor.raw_data(), nullptr});
}

Value* TensorReader::read(const onnx::TensorProto& tensor) {
  try {
    Value* value = read_unnamed(tensor);
    value->name = tensor.name();
    return value;
  } catch (const ModelError& error) {
    refuse("tensor {}: {}", quote(tensor.name()), error.what());
  }
}

Value* TensorReader::read(const onnx::SparseTensorProto& sparse) {
  const Value& values = *read(sparse.values());
  const Value& indices = *read(sparse.indices());
  const Type type = fixed_type(values.type.element, sparse.dims());
  check_supported(model_.dims, type, "sparse tensor " + quote(values.name));
  const size_t count = values.type.count();
  // Each value has one position in the flattened tensor, or one index for each axis.
  const size_t arity = sparse.indices().dims_size() == 1 ? 1 : sparse.dims().size();
  const ElementType& index_type = element_type(indices.type.element);
  if (index_type.is_float || index_type.bits < 8 || indices.type.count() != count * arity ||
      type.element == element::string || stored_size(type) > INT32_MAX) {
    refuse("sparse tensor {} must hold numbers, with integer indices, and at most 2 GiB when dense",
           quote(values.name));
  }
  const auto [dense, bytes] = model_.new_constant(type);
  const size_t width = element_type(type.element).bytes();
  const std::byte* index = indices.bytes().data();
  for (size_t i = 0; i < count; ++i) {
    size_t position = 0;
    for (int axis = 0; axis < static_cast<int>(arity); ++axis) {
      const size_t size = arity == 1 ? type.count() : static_cast<size_t>(sparse.dims(axis));
      const long double along = element_value(indices.type.element, index);
      index += index_type.bytes();
      if (along < 0 || along >= static_cast<long double>(size)) {
        refuse("sparse tensor {} has an index out of range", quote(values.name));
      }
      position = position * size + static_cast<size_t>(along);
    }
    std::memcpy(bytes + position * width, &values.bytes()[i * width], width);
  }
  dense->name = values.name;
  return dense;
}

std::string pack_elements(std::span<const std::byte> elements, int bits) {
  const auto width = static_cast<size_t>(bits);
  std::string packed((elements.size() * width + 7) / 8, '\0');
  for (size_t i = 0; i < elements.size(); ++i) {
    const int code = std::to_integer<int>(elements[i]) & ((1 << bits) - 1);
    for (size_t at = i * width / 8, rest = code << (i * width % 8); rest != 0; rest >>= 8, ++at) {
      packed[at] = static_cast<char>(packed[at] | rest);
    }
  }
  return packed;
}

}  // namespace onnxconv::core
