#include "onnxconv/sdk/code.hpp"

#include <algorithm>
#include <span>

#include "host.hpp"

namespace onnxconv::sdk {
namespace {

std::string literal(Element element, const void* data) {
  return detail::from_text(
      detail::host(&oc_host::literal_code, static_cast<int32_t>(element), data));
}

Code value_code(Value value, int32_t form) {
  if (!value) return "{}";
  return Code::raw(detail::from_text(detail::host(&oc_host::value_code, value.handle(), form)));
}

Code with_commas(std::span<const Code> items) {
  std::string text;
  for (const Code& item : items) {
    if (item.empty()) continue;
    text += text.empty() ? "" : ", ";
    text += item.text();
  }
  return Code::raw(text);
}

// A plugin's constants are made before there is a host to give them a structure.
Code as_raw_text(int32_t term, std::span<const Code> parts) {
  if (term == OC_TERM_CALL) return parts[0] + "(" + with_commas(parts.subspan(1)) + ")";
  if (term == OC_TERM_OPTION) return "." + parts[0] + " = " + parts[1];
  require(term == OC_TERM_LIST, "a formula can be made only in a function of an op or a rewrite");
  return "{" + with_commas(parts) + "}";
}

// Those that are narrower than a byte are classes.
bool has_plain_literal(Element element) {
  using enum Element;
  return is_integer(element) && element != int4 && element != uint4 && element != int2 &&
         element != uint2;
}

}  // namespace

Code detail::compose(int32_t term, const std::vector<Code>& parts) {
  if (session() == nullptr) return as_raw_text(term, parts);
  std::vector<oc_text> texts;
  texts.reserve(parts.size());
  for (const Code& part : parts) {
    texts.push_back(to_text(part.text()));
  }
  return Code::raw(from_text(host(&oc_host::compose, term, texts.data(), texts.size())));
}

Code::Code(float number) : text_(literal(Element::float32, &number)) {}
Code::Code(double number) : text_(literal(Element::float64, &number)) {}
Code::Code(Dim dim) : text_(detail::from_text(detail::host(&oc_host::dim_code, dim.raw()))) {}
Code::Code(Value value) : Code(value_code(value, OC_CODE_OPERAND)) {}

Code::Code(Element element)
    : text_(detail::from_text(
          detail::info(&oc_host::element_info, static_cast<int32_t>(element)).spelled)) {}

Code::Code(const Type& type) {
  const oc_type raw = detail::to_raw(type);
  text_ = detail::from_text(detail::host(&oc_host::type_code, &raw));
}

Code Code::raw(std::string text) {
  Code code;
  code.text_ = std::move(text);
  return code;
}

Code Code::braced(const std::vector<Code>& items) { return "{" + with_commas(items) + "}"; }

Code operator+(const Code& a, const Code& b) { return Code::raw(a.text_ + b.text_); }

Code quoted(std::string_view text) {
  const oc_text raw = detail::to_text(text);
  return Code::raw(literal(Element::string, &raw));
}

Code int_list(Value value) {
  if (!value) return "{}";
  const MaybeDims contents = value.contents();
  return contents && !value.is_learned() ? Code(*contents) : call("to_ints", peek(value));
}

Code item(Value value) {
  const Code elements = value.size() == 1 ? value_code(value, OC_CODE_ELEMENTS) : Code();
  if (elements.empty()) return detail::compose(OC_TERM_ITEM, {peek(value)});
  // A plain integer literal would be an int.
  const Element element = value.element();
  const bool untyped =
      value.is_constant() && has_plain_literal(element) && element != Element::int32;
  return untyped ? Code(element) + "{" + elements + "}" : elements;
}

Code operand(Value value) {
  const bool plain = value.rank() == 0 && value.element() != Element::string &&
                     !value_code(value, OC_CODE_ELEMENTS).empty();
  return plain ? item(value) : Code(value);
}

Code peek(Value value) { return value_code(value, OC_CODE_PEEK); }

Options& Options::add(const char* name, const Code& value) { return add(name, value, "{}"); }

Options& Options::add(const char* name, const Code& value, const Code& fallback) {
  if (value.empty() || value == fallback) return imply(name, value);
  fields_.push_back(detail::compose(OC_TERM_OPTION, {name, value}));
  has_written_field_ = true;
  return *this;
}

Options& Options::add_unless_all(const char* name, const Int64s& list, int64_t fallback) {
  const bool is_default = std::count(list.begin(), list.end(), fallback) == std::ssize(list);
  return is_default ? imply(name, list) : add(name, list);
}

Options& Options::add_unless(bool is_implied, const char* name, int64_t number) {
  return is_implied ? imply(name, number) : add(name, number);
}

// The host needs the numbers that are left out, to see that two blocks differ only in them.
Options& Options::imply(const char* name, const Code& value) {
  const std::string& text = value.text();
  const bool is_numbers = text.find_first_not_of("0123456789{}, .e+-F") == std::string::npos &&
                          text.find_first_of("0123456789") != std::string::npos;
  if (is_numbers && detail::session() != nullptr) {
    fields_.push_back(detail::compose(OC_TERM_IMPLIED, {name, value}));
  }
  return *this;
}

Options::operator Code() const {
  return has_written_field_ ? detail::compose(OC_TERM_LIST, fields_) : Code();
}

Code call_with(const Code& function, const std::vector<Code>& arguments) {
  std::vector<Code> parts = arguments;
  std::erase(parts, Code());
  parts.insert(parts.begin(), function);
  return detail::compose(OC_TERM_CALL, parts);
}

Code templated(const Code& name, const Code& argument) { return name + "<" + argument + ">"; }

}  // namespace onnxconv::sdk
