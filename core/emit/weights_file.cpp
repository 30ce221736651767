#include "core/emit/weights_file.hpp"

#include <fmt/ranges.h>

#include <boost/hash2/xxhash.hpp>

#include "core/emit/literals.hpp"
#include "core/import/tensors.hpp"
#include "onnxconv/runtime/memory.hpp"

namespace onnxconv::core {
namespace {

std::string length_bytes(uint64_t length) {
  return {reinterpret_cast<const char*>(&length), sizeof(length)};
}

size_t padding(size_t size) { return (alignment - size % alignment) % alignment; }

std::vector<int64_t> shape_of(const Value& constant) {
  std::vector<int64_t> shape;
  for (const Dim dim : constant.type.shape.value_or(std::vector<Dim>())) {
    shape.push_back(dim.constant);
  }
  return shape;
}

std::string pack_strings(const Value& constant) {
  std::string bytes;
  const auto* texts = static_cast<const oc_text*>(constant.constant.get());
  for (const oc_text text : std::span(texts, constant.type.count())) {
    bytes += length_bytes(text.size).append(text.data, text.size);
  }
  return bytes;
}

}  // namespace

// The header is written as text, since the runtime relies on how it begins. Its names are
// identifiers and dots, which need no escapes.
void WeightsFile::append(const std::string& name, std::string_view type,
                         const std::vector<int64_t>& shape, std::string_view bytes) {
  entries_ += fmt::format(R"(,"{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", name,
                          type, fmt::join(shape, ","), size_, size_ + bytes.size());
  pieces_.push_back(bytes);
  size_ += bytes.size();
}

// Readers of safetensors reject gaps.
void WeightsFile::pad() {
  if (const size_t gap = padding(size_)) {
    append(fmt::format("padding.{}", size_), "U8", {static_cast<int64_t>(gap)},
           owned_.emplace_back(gap, '\0'));
  }
}

WeightsFile::Stored WeightsFile::describe(const std::string& name, const Value& table) {
  pad();
  const size_t count = 2 + shape_of(table).size();
  std::string& description = owned_.emplace_back(count * sizeof(int64_t), '\0');
  tables_.push_back({name, &table, &description});
  append(name + ".place", "I64", {static_cast<int64_t>(count)}, description);
  return {size_ - description.size(), description.size()};
}

WeightsFile::Stored WeightsFile::store(const std::string& name, const Value& constant) {
  pad();
  const size_t offset = size_;
  const ElementType& type = element_type(constant.type.element);
  const std::span<const std::byte> bytes = constant.bytes();
  if (type.bits >= 8) {
    append(name, type.safetensors, shape_of(constant),
           {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  } else {
    const std::string& packed = owned_.emplace_back(
        type.bits == 0 ? pack_strings(constant) : pack_elements(bytes, type.bits));
    append(name, "U8", {std::ssize(packed)}, packed);
  }
  return {offset, size_ - offset};
}

WeightsFile::Place WeightsFile::add(const std::string& name, const Value& constant) {
  if (constant.is_table) return {describe(name, constant).offset, {}};
  const auto [entry, is_new] =
      stored_.try_emplace({constant.constant.get(), constant.bytes().size()});
  if (is_new) entry->second = store(name, constant);
  const auto [offset, size] = entry->second;
  const bool shares_bytes = element_type(constant.type.element).shares_bytes();
  return {offset, shares_bytes ? std::vector{static_cast<int64_t>(size)} : shape_of(constant)};
}

std::vector<std::string_view> WeightsFile::finish(std::string_view fingerprint) {
  for (const Table& table : tables_) {
    const std::vector<int64_t> shape = shape_of(*table.constant);
    std::string numbers =
        length_bytes(store(table.name, *table.constant).offset) + length_bytes(shape.size());
    for (const int64_t dim : shape) {
      numbers += length_bytes(static_cast<uint64_t>(dim));
    }
    std::ranges::copy(numbers, table.description->begin());
  }
  // The checksum covers all that follows its digits.
  constexpr size_t digit_count = 16;
  const std::string before = fmt::format(
      R"({{"__metadata__":{{"onnxconv_format":"1","fingerprint":"{}","checksum":")", fingerprint);
  std::string after = "\"}" + entries_ + "}";
  after.append(padding(sizeof(uint64_t) + before.size() + digit_count + after.size()), ' ');
  boost::hash2::xxhash_64 hash;
  hash.update(after.data(), after.size());
  for (const std::string_view piece : pieces_) {
    hash.update(piece.data(), piece.size());
  }
  const std::string header = fmt::format("{}{:0{}x}{}", before, hash.result(), digit_count, after);
  std::vector<std::string_view> all{owned_.emplace_back(length_bytes(header.size()) + header)};
  all.insert(all.end(), pieces_.begin(), pieces_.end());
  return all;
}

}  // namespace onnxconv::core
