#include "onnxconv/runtime/weights.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "onnxconv/runtime/checksum.hpp"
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

// Checks a file while its bytes arrive. The checksum covers all that follows its digits. What
// precedes them is compared with what it must be, so no bit goes unchecked.
class Inspection {
 public:
  /// Reads no further than the checksum's digits.
  Inspection(std::span<const std::byte> bytes, const WeightFile::Signature& signature,
             std::string_view name)
      : name_(name) {
    std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    rest.remove_prefix(std::min(rest.size(), sizeof(uint64_t)));
    if (!skip(rest, R"({"__metadata__":{"onnxconv_format":")")) {
      fail(name, " is not an onnxconv weights file");
    }
    if (!skip(rest, R"(1","fingerprint":")")) fail(name, " has another format version than 1");
    if (!skip(rest, signature.fingerprint)) {
      fail(name, " holds the weights of another model, or of another conversion of this one");
    }
    const uint64_t header_size = read_length(bytes.data());
    const uint64_t start = sizeof(uint64_t) + header_size;
    const uint64_t end = start + signature.data_size;
    if (header_size > bytes.size() || start % alignment != 0 || end > bytes.size() ||
        (end < bytes.size() && !signature.has_tables)) {
      fail(name, " is truncated or damaged: it has ", static_cast<int64_t>(bytes.size()),
           " bytes, not ", static_cast<int64_t>(end));
    }
    data_ = bytes.subspan(static_cast<size_t>(start));

    // A file without a checksum differs from one with it in two bytes here, so that neither a
    // flipped bit nor a wrong byte turns the check off.
    if (skip(rest, R"("},)") || skip(rest, R"("}})")) return;
    if (!skip(rest, R"(","checksum":")") || rest.size() < digit_count) {
      fail(name, " is damaged: its header has no checksum where one belongs");
    }
    digits_ = rest.data();
    covered_ = bytes.last(rest.size() - digit_count);
  }

  /// Hashes what has arrived, which is all but the last `missing` bytes.
  void advance(size_t missing) {
    if (missing < covered_.size()) checksum_.advance(covered_.first(covered_.size() - missing));
  }

  /// The bytes after the header. Fails if the file is not as it was written.
  std::span<const std::byte> finish() {
    if (digits_ == nullptr) return data_;
    uint64_t hash = checksum_.finish(covered_);
    for (size_t i = digit_count; i-- > 0; hash /= 16) {
      if (digits_[i] == "0123456789abcdef"[hash % 16]) continue;
      fail(name_, " is damaged, or was being written: its contents do not match its checksum");
    }
    return data_;
  }

 private:
  static constexpr size_t digit_count = 16;

  std::string_view name_;
  std::span<const std::byte> data_;
  const char* digits_ = nullptr;
  std::span<const std::byte> covered_;
  detail::Checksum checksum_;
};

// What follows the struct of weights in its buffer.
struct Loaded {
  WeightFile file;
  /// Those that have been made.
  std::span<const WeightRow> rows;
};

size_t loaded_offset(const WeightLayout& layout) {
  return (layout.size + alignment - 1) / alignment * alignment;
}

void destroy_weights(void* weights, size_t offset) {
  auto* bytes = static_cast<std::byte*>(weights);
  auto* loaded = reinterpret_cast<Loaded*>(bytes + offset);
  for (const WeightRow& row : loaded->rows) {
    row.type->destroy(bytes + row.member);
  }
  std::destroy_at(loaded);
}

void place(const WeightRow& row, const WeightFile& file, std::byte* weights) {
  size_t offset = row.offset;
  Shape shape;
  shape.append(row.shape.dims.data(), row.shape.dims.data() + row.shape.rank);
  if (row.stored == Stored::as_table) {
    const View<int64_t> head = file.tensor<int64_t>(offset, {2});
    const View<int64_t> dims = file.tensor<int64_t>(offset + 2 * sizeof(int64_t), {head[1]});
    shape.append(dims.begin(), dims.end());
    offset = static_cast<size_t>(head[0]);
  }
  row.type->place(weights + row.member, row.stored == Stored::nowhere ? nullptr : &file, offset,
                  shape);
}

}  // namespace

#if !defined(ONNXCONV_BARE)
ONNXCONV_SHARED WeightFile::WeightFile(const std::string& path, Loading loading,
                                       const Signature& signature) {
  struct Inspector final : ReadProgress {
    Inspector(const Signature& wanted, const std::string& file) : expected(wanted), name(file) {}
    void advance(std::span<const std::byte> bytes, size_t missing) override {
      if (!inspection) inspection.emplace(bytes, expected, name);
      inspection->advance(missing);
    }
    const Signature& expected;
    const std::string& name;
    std::optional<Inspection> inspection;
  } inspector(signature, path);
  const Mapping file = loading == Loading::map ? map_weights(path) : copy_weights(path, inspector);
  inspector.advance({static_cast<const std::byte*>(file.start.get()), file.size}, 0);
  storage_ = file.start;
  data_ = inspector.inspection->finish();  // NOLINT(bugprone-unchecked-optional-access)
}
#endif

ONNXCONV_SHARED WeightFile::WeightFile(std::span<const std::byte> bytes,
                                       const Signature& signature) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignment != 0) {
    fail("weights in memory must start at a multiple of 64 bytes");
  }
  data_ = Inspection(bytes, signature, "the given memory").finish();
}

ONNXCONV_SHARED const void* WeightFile::find(size_t offset, size_t size) const {
  if (offset > data_.size() || size > data_.size() - offset) fail("a weight lies outside its file");
  return data_.data() + offset;
}

ONNXCONV_SHARED View<uint8_t> WeightFile::rest(size_t offset) const {
  return tensor<uint8_t>(offset,
                         {static_cast<int64_t>(data_.size() - std::min(offset, data_.size()))});
}

ONNXCONV_SHARED void WeightFile::touch() const {
  constexpr size_t smallest_page = 4096;
  const volatile std::byte* bytes = data_.data();
  for (size_t i = 0; i < data_.size(); i += smallest_page) {
    [[maybe_unused]] const std::byte first = bytes[i];
    [[maybe_unused]] const std::byte last = bytes[std::min(i + smallest_page, data_.size()) - 1];
  }
}

ONNXCONV_SHARED Buffer load_weights(Context& ctx, WeightFile file, const WeightLayout& layout) {
  const size_t offset = loaded_offset(layout);
  Buffer buffer = ctx.allocate<std::byte>({static_cast<int64_t>(offset + sizeof(Loaded))}).buffer();
  auto* weights = static_cast<std::byte*>(buffer.data());
  auto* loaded = new (weights + offset) Loaded{std::move(file), {}};
  buffer.destroy_with(destroy_weights, offset);
  for (const WeightRow& row : layout.rows) {
    place(row, loaded->file, weights);
    loaded->rows = layout.rows.first(loaded->rows.size() + 1);
  }
  if (layout.derive != nullptr) layout.derive(ctx, weights);
  return buffer;
}

ONNXCONV_SHARED const WeightFile& file_of(const Buffer& weights, const WeightLayout& layout) {
  return reinterpret_cast<const Loaded*>(static_cast<const std::byte*>(weights.data()) +
                                         loaded_offset(layout))
      ->file;
}

#if !defined(ONNXCONV_BARE)
ONNXCONV_SHARED Buffer load_weights(WeightFile file, const WeightLayout& layout) {
  Context ctx;
  return load_weights(ctx, std::move(file), layout);
}

ONNXCONV_SHARED Tensor<std::string> unpack_strings(const View<uint8_t>& packed,
                                                   const Shape& shape) {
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
