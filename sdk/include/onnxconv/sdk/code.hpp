// Pieces of C++. Numbers, values and dims convert to code by themselves. A std::string does not,
// since it may come from the model: it is either `quoted` or, on purpose, `Code::raw`.
//
// Calls and options keep their structure, from which the host names results and counts steps. What
// is joined with `+` is raw text to it. A piece lasts for one conversion.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/sdk/value.hpp"

namespace onnxconv::sdk {

class Code {
 public:
  Code() = default;
  Code(const char* source) : text_(source) {}
  template <std::integral Integer>
  Code(Integer number) : Code(Dim(static_cast<int64_t>(number))) {}
  Code(bool truth) : text_(truth ? "true" : "false") {}
  Code(float number);
  Code(double number);
  Code(Dim dim);
  /// A usable tensor, whether it is computed, a weight, a literal or symbolic. `{}` if absent.
  Code(Value value);
  /// The C++ type.
  Code(Element element);
  Code(const Type& type);
  /// A braced list.
  template <class T>
  Code(const std::vector<T>& items) : Code(braced(std::vector<Code>(items.begin(), items.end()))) {}

  /// Text that the plugin itself composed.
  static Code raw(std::string text);
  static Code braced(const std::vector<Code>& items);

  /// It may hold marks that only the host reads: join it, but never search or edit it.
  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  bool operator==(const Code&) const = default;
  friend Code operator+(const Code& a, const Code& b);

 private:
  std::string text_;
};

Code operator+(const Code& a, const Code& b);

/// A string literal that holds any bytes.
Code quoted(std::string_view text);

/// A list of integers for a Shape or Ints parameter: `{batch, 3}` if the contents are known, and
/// read from the tensor otherwise. `{}` if absent.
Code int_list(Value value);
/// The only element of a value, in its own type: a literal or a dim if it can be.
Code item(Value value);
/// An operand of an elementwise function: a plain number if it is a known scalar, or the tensor.
Code operand(Value value);
/// The tensor, for an expression that only reads from it: it is never moved.
Code peek(Value value);

/// Designated initializers for a kernel's options, which must be added in their declared order.
class Options {
 public:
  Options() = default;
  Options(const char* name, const Code& value) { add(name, value); }

  /// Leaves out an empty list or an absent value.
  Options& add(const char* name, const Code& value);
  /// Leaves out a value that is the kernel's default.
  Options& add(const char* name, const Code& value, const Code& fallback);
  /// Leaves out a list in which every entry is the kernel's default.
  Options& add_unless_all(const char* name, const Int64s& list, int64_t fallback);
  /// Leaves out a number if the kernel would work out the same.
  Options& add_unless(bool is_implied, const char* name, int64_t number);

  /// Nothing at all if there are no options, so give that parameter a default.
  operator Code() const;

 private:
  Options& imply(const char* name, const Code& value);

  std::vector<Code> fields_;
  bool has_written_field_ = false;
};

/// `function(arguments...)`, without those that are empty.
Code call_with(const Code& function, const std::vector<Code>& arguments);

template <class... Arguments>
Code call(const Code& function, const Arguments&... arguments) {
  return call_with(function, {Code(arguments)...});
}

/// `name<argument>`.
Code templated(const Code& name, const Code& argument);

}  // namespace onnxconv::sdk
