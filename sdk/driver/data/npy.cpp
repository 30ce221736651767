#include "sdk/driver/data/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cstring>

#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "onnxconv/sdk/type.hpp"

namespace onnxconv::driver {
namespace {

namespace utf = boost::locale::conv;
using core::refuse;
using sdk::Element;

constexpr std::string_view magic = "\x93NUMPY";

struct NumpyType {
  Element element;
  std::string_view code;
  std::string_view name;
};

constexpr auto numpy_types = std::to_array<NumpyType>({
    {Element::boolean, "b1", "bool"},
    {Element::int8, "i1", "int8"},
    {Element::int16, "i2", "int16"},
    {Element::int32, "i4", "int32"},
    {Element::int64, "i8", "int64"},
    {Element::uint8, "u1", "uint8"},
    {Element::uint16, "u2", "uint16"},
    {Element::uint32, "u4", "uint32"},
    {Element::uint64, "u8", "uint64"},
    {Element::float16, "f2", "float16"},
    {Element::float32, "f4", "float32"},
    {Element::float64, "f8", "float64"},
    {Element::string, "U", "str"},
});

const NumpyType* find_type(int32_t element) {
  const auto found =
      std::ranges::find(numpy_types, static_cast<Element>(element), &NumpyType::element);
  return found == numpy_types.end() ? nullptr : &*found;
}

struct Header {
  std::optional<std::string_view> dtype;
  std::optional<bool> fortran_order;
  std::optional<std::vector<int64_t>> dims;
};

// The header is a dictionary in Python's syntax.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
    expect("{");
    while (!take("}")) {
      const std::string_view key = text();
      expect(":");
      if (key == "descr") {
        if (take("[")) refuse("it holds a structured array, but a tensor has one element type");
        header.dtype = text();
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!*header.fortran_order) expect("False");
      } else if (key == "shape") {
        header.dims = dims();
      } else {
        refuse("its header has the unknown key {}", core::quote(key));
      }
      take(",");
    }
    if (!header.dtype || !header.fortran_order || !header.dims) {
      refuse("its header lacks descr, fortran_order or shape");
    }
    return header;
  }

 private:
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void fail() const {
    refuse("its header is not valid at {}", core::quote(rest_.substr(0, 20)));
  }

  void expect(std::string_view token) {
    if (!take(token)) fail();
  }

  std::string_view text() {
    const bool is_double = take("\"");
    if (!is_double) expect("'");
    const size_t end = rest_.find(is_double ? '"' : '\'');
    if (end == rest_.npos) fail();
    const std::string_view content = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return content;
  }

  std::vector<int64_t> dims() {
    constexpr size_t numpy_rank = 64;
    std::vector<int64_t> sizes;
    expect("(");
    while (!take(")")) {
      const char* first = rest_.data();
      const auto [end, error] = std::from_chars(first, first + rest_.size(), sizes.emplace_back());
      if (error != std::errc() || sizes.size() > numpy_rank) fail();
      rest_.remove_prefix(static_cast<size_t>(end - first));
      take("L");  // as Python 2 wrote them
      take(",");
    }
    return sizes;
  }

  std::string_view rest_;
};

// Removes all that precedes the elements.
Header take_header(std::string_view& bytes) {
  const auto take = [&](size_t size) {
    if (bytes.size() < size) refuse("it ends within its header");
    const std::string_view part = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return part;
  };
  if (bytes.starts_with("PK\3\4")) refuse("it is a zip archive: use np.save, not np.savez");
  if (!bytes.starts_with(magic)) refuse("it is not a file that np.save writes");
  take(magic.size());
  const int version = static_cast<uint8_t>(take(2)[0]);
  if (version < 1 || version > 3) refuse("its format is version {}, but 1 to 3 are known", version);
  uint32_t length = 0;
  const std::string_view field = take(version == 1 ? 2 : 4);
  std::memcpy(&length, field.data(), field.size());
  return HeaderParser(take(length)).parse();
}

struct Layout {
  int32_t element;
  /// The bytes of an element, and of one number or character in it.
  size_t width;
  size_t unit;
  bool big_endian;
};

Layout layout_of(std::string_view dtype) {
  const std::string_view code =
      dtype.substr(std::min(dtype.find_first_not_of("<>|="), dtype.size()));
  if (code.starts_with('O')) refuse("it holds Python objects: save strings with .astype(str)");
  uint32_t size = 0;
  if (!code.empty()) std::from_chars(code.data() + 1, code.data() + code.size(), size);
  const bool big_endian = dtype.starts_with('>');
  if (size > 0 && code[0] == 'S') return {core::element::string, size, 1, big_endian};
  if (size > 0 && code[0] == 'U') return {core::element::string, size_t{size} * 4, 4, big_endian};
  const auto found = std::ranges::find(numpy_types, code, &NumpyType::code);
  if (size == 0 || found == numpy_types.end()) {
    refuse(
        "its dtype is {}, but it must be a bool, an integer, float16, float32, float64 or a "
        "string. A type that NumPy lacks, such as bfloat16, needs a .pb file",
        core::quote(dtype));
  }
  return {static_cast<int32_t>(found->element), size, size, big_endian};
}

std::string from_fortran_order(std::string_view bytes, const std::vector<int64_t>& dims,
                               size_t width) {
  std::string result(bytes.size(), '\0');
  for (size_t from = 0; from < bytes.size(); from += width) {
    size_t rest = from / width;
    size_t to = 0;
    for (const int64_t dim : dims) {
      const auto size = static_cast<size_t>(dim);
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&result[to * width], &bytes[from], width);
  }
  return result;
}

// NumPy pads each string with zeros.
std::string decode_string(std::string_view bytes, size_t unit) {
  std::string text(bytes);
  if (unit == sizeof(char32_t)) {
    std::u32string wide(bytes.size() / unit, 0);
    std::memcpy(wide.data(), bytes.data(), bytes.size());
    try {
      text = utf::utf_to_utf<char>(wide, utf::stop);
    } catch (const utf::conversion_error&) {
      refuse("it holds a string that is not valid Unicode");
    }
  }
  return text.substr(0, text.find_last_not_of('\0') + 1);
}

std::string with_header(std::string_view code, const std::vector<int64_t>& dims,
                        std::string_view elements) {
  constexpr size_t alignment = 64;
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   code, fmt::join(dims, ", "), dims.size() == 1 ? "," : "");
  const size_t used = magic.size() + 4 + header.size() + 1;
  header += std::string((alignment - used % alignment) % alignment, ' ') + "\n";
  const std::string version_and_length{1, 0, static_cast<char>(header.size() % 256),
                                       static_cast<char>(header.size() / 256)};
  return fmt::format("{}{}{}{}", magic, version_and_length, header, elements);
}

std::optional<std::string> serialize_strings(const Array& array) {
  std::vector<std::u32string> strings;
  size_t longest = 1;
  for (const std::string& text : array.strings) {
    const std::u32string& wide = strings.emplace_back(utf::utf_to_utf<char32_t>(text));
    if (text.ends_with('\0') || utf::utf_to_utf<char>(wide) != text) return std::nullopt;
    longest = std::max(longest, wide.size());
  }
  std::string elements;
  for (std::u32string& wide : strings) {
    wide.resize(longest);
    elements.append(reinterpret_cast<const char*>(wide.data()), longest * sizeof(char32_t));
  }
  return with_header(fmt::format("U{}", longest), array.dims, elements);
}

}  // namespace

Array parse_npy(std::string_view bytes) {
  const Header header = take_header(bytes);
  const Layout layout = layout_of(*header.dtype);
  Array array{.element = layout.element, .dims = *header.dims};
  if (bytes.size() % layout.width != 0 || bytes.size() / layout.width != element_count(array)) {
    refuse("it holds {} bytes of data, but its header promises {} elements of {} bytes",
           bytes.size(), element_count(array), layout.width);
  }
  std::string data = *header.fortran_order ? from_fortran_order(bytes, array.dims, layout.width)
                                           : std::string(bytes);
  for (size_t at = 0; layout.big_endian && at < data.size(); at += layout.unit) {
    std::ranges::reverse(std::span(data).subspan(at, layout.unit));
  }
  if (array.element == core::element::boolean) {
    std::ranges::replace_if(data, [](char byte) { return byte != 0; }, 1);
  }
  if (array.element != core::element::string) {
    array.bytes = std::move(data);
    return array;
  }
  for (size_t at = 0; at < data.size(); at += layout.width) {
    array.strings.push_back(decode_string({&data[at], layout.width}, layout.unit));
  }
  return array;
}

std::optional<std::string> serialize_npy(const Array& array) {
  if (array.element == core::element::string) return serialize_strings(array);
  const NumpyType* type = find_type(array.element);
  if (type == nullptr) return std::nullopt;
  return with_header(type->code, array.dims, array.bytes);
}

std::string_view numpy_name(int32_t element) {
  const NumpyType* type = find_type(element);
  return type != nullptr ? type->name : "";
}

}  // namespace onnxconv::driver
