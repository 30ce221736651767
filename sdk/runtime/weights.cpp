#include "onnxconv/runtime/weights.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "onnxconv/runtime/mapping.hpp"

namespace onnxconv {
namespace {

static_assert(std::endian::native == std::endian::little, "weights files are little-endian");

uint64_t read_length(const void* bytes) {
  uint64_t length = 0;
  std::memcpy(&length, bytes, sizeof(length));
  return length;
}

// Without starts_with, which an unoptimised build links to the code that throws.
bool skip(std::string_view& text, std::string_view prefix) {
  if (text.size() < prefix.size() || std::string_view(text.data(), prefix.size()) != prefix) {
    return false;
  }
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

#if !defined(ONNXCONV_BARE)
WeightFile::WeightFile(const std::string& path, const Signature& signature) {
  const Mapping mapping = map_weights(path);
  mapping_ = mapping.start;
  open({static_cast<const std::byte*>(mapping.start.get()), mapping.size}, signature, path);
}
#endif

WeightFile::WeightFile(std::span<const std::byte> bytes, const Signature& signature) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignment != 0) {
    fail("weights in memory must start at a multiple of 64 bytes");
  }
  open(bytes, signature, "the given memory");
}

void WeightFile::open(std::span<const std::byte> bytes, const Signature& signature,
                      std::string_view name) {
  std::string_view header(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  header.remove_prefix(std::min(header.size(), sizeof(uint64_t)));
  if (!skip(header, R"({"__metadata__":{"onnxconv_format":")")) {
    fail(name, " is not an onnxconv weights file");
  }
  if (!skip(header, R"(1","fingerprint":")")) fail(name, " has another format version than 1");
  if (!skip(header, signature.fingerprint)) {
    fail(name, " holds the weights of another model, or of another conversion of this one");
  }
  const uint64_t header_size = read_length(bytes.data());
  const uint64_t start = sizeof(uint64_t) + header_size;
  if (header_size > bytes.size() || start % alignment != 0 ||
      start + signature.data_size != bytes.size()) {
    fail(name, " is truncated or damaged: it has ", static_cast<int64_t>(bytes.size()),
         " bytes, not ", static_cast<int64_t>(start + signature.data_size));
  }
  data_ = bytes.subspan(static_cast<size_t>(start));
}

const void* WeightFile::find(size_t offset, size_t size) const {
  if (offset > data_.size() || size > data_.size() - offset) fail("a weight lies outside its file");
  return data_.data() + offset;
}

void WeightFile::touch() const {
  constexpr size_t smallest_page = 4096;
  const volatile std::byte* bytes = data_.data();
  for (size_t i = 0; i < data_.size(); i += smallest_page) {
    [[maybe_unused]] const std::byte first = bytes[i];
    [[maybe_unused]] const std::byte last = bytes[std::min(i + smallest_page, data_.size()) - 1];
  }
}

#if !defined(ONNXCONV_BARE)
Tensor<std::string> unpack_strings(const View<uint8_t>& packed, const Shape& shape) {
  Tensor<std::string> result = Context().allocate<std::string>(shape);
  std::string_view rest(reinterpret_cast<const char*>(packed.data()),
                        static_cast<size_t>(packed.size()));
  for (std::string& text : result) {
    if (rest.size() < sizeof(uint64_t)) fail("the weights file holds damaged strings");
    text = rest.substr(sizeof(uint64_t), read_length(rest.data()));
    rest.remove_prefix(sizeof(uint64_t) + text.size());
  }
  return result;
}
#endif

}  // namespace onnxconv
