#include "core/emit/literals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace onnxconv::core {
namespace {

constexpr size_t max_literal_elements = 8;
constexpr size_t max_literal_text = 64;

template <class Float, class Bits>
std::string float_literal(Bits bits, std::string_view type, std::string_view suffix) {
  const auto number = std::bit_cast<Float>(bits);
  if (std::isinf(number)) {
    return fmt::format("{}std::numeric_limits<{}>::infinity()", number < 0 ? "-" : "", type);
  }
  if (bits == std::bit_cast<Bits>(std::numeric_limits<Float>::quiet_NaN())) {
    return fmt::format("std::numeric_limits<{}>::quiet_NaN()", type);
  }
  if (std::isnan(number)) return fmt::format("std::bit_cast<{}>({:#x}U)", type, bits);
  const std::string digits = fmt::format("{}", number);
  return fmt::format("{}{}{}", digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "",
                     suffix);
}

std::string float_literal(float number) {
  return float_literal<float>(std::bit_cast<uint32_t>(number), "float", "F");
}

std::string integer_literal(int32_t element, const void* data) {
  if (element == element::uint64 || element == element::uint32) {
    return fmt::format("{}U", element_bits(element, data));
  }
  const auto number = static_cast<int64_t>(element_value(element, data));
  if (number == INT64_MIN) return "INT64_MIN";
  if (number == INT64_MAX) return "INT64_MAX";
  if (number == INT32_MIN && element == element::int32) return "INT32_MIN";
  return std::to_string(number);
}

}  // namespace

bool is_literal(const Value& value) {
  if (!value.constant || value.learned || value.type.count() > max_literal_elements) return false;
  if (value.type.element != element::string) return true;
  const std::span texts(static_cast<const oc_text*>(value.constant.get()), value.type.count());
  return std::ranges::all_of(texts, [](oc_text text) { return text.size <= max_literal_text; });
}

std::string literal_elements(const Value& value) {
  const size_t size = element_type(value.type.element).bytes();
  std::string text;
  for (size_t i = 0; i < value.type.count(); ++i) {
    text += (i == 0 ? "" : ", ") + literal(value.type.element, &value.bytes()[i * size]);
  }
  return text;
}

std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    // The second of two question marks would begin a trigraph.
    if (c == '"' || c == '\\' || (c == '?' && result.back() == '?')) result += '\\';
    const bool printable = c >= ' ' && c <= '~';
    result += printable ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<uint8_t>(c));
  }
  return result + '"';
}

std::string literal(int32_t element, const void* data) {
  if (element == element::string) {
    const auto& given = *static_cast<const oc_text*>(data);
    const std::string_view text(given.data, given.size);
    if (text.find('\0') == std::string_view::npos) return string_literal(text);
    return fmt::format("std::string({}, {})", string_literal(text), text.size());
  }
  const ElementType& type = element_type(element);
  const uint64_t bits = element_bits(element, data);
  if (element == element::boolean) return bits != 0 ? "true" : "false";
  if (element == element::float32) return float_literal(std::bit_cast<float>(uint32_t(bits)));
  if (element == element::float64) return float_literal<double>(bits, "double", "");
  if (!type.is_float && type.bits >= 8) return integer_literal(element, data);
  const auto number = static_cast<float>(element_value(element, data));
  if (type.bits == 16 && std::isfinite(number)) {
    return fmt::format("{}({})", type.spelled, float_literal(number));
  }
  return fmt::format("{}::from_bits({:#x})", type.spelled, bits);
}

std::string prefix_for(const std::string& device) { return device.empty() ? "" : device + "::"; }

std::string spell_weight_type(const Value& weight) {
  return element_type(weight.type.element).shares_bytes() ? "View<uint8_t>"
                                                          : spell_type(weight.type);
}

std::string spell_type(const Type& type) {
  const std::string_view element = element_type(type.element).spelled;
  const std::string_view key = element_type(type.key).spelled;
  std::string text;
  switch (type.container) {
    case OC_SEQUENCE:
      text = fmt::format("Sequence<{}>", element);
      break;
    case OC_MAP:
      text = fmt::format("Map<{}, {}>", key, element);
      break;
    case OC_MAP_SEQUENCE:
      text = fmt::format("MapSequence<{}, {}>", key, element);
      break;
    default:
      text = fmt::format("{}View<{}>", prefix_for(type.device), element);
  }
  return type.optional ? fmt::format("std::optional<{}>", text) : text;
}

}  // namespace onnxconv::core
