#include "sdk/testing/value_text.hpp"

#include <cctype>
#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "core/error.hpp"
#include "core/ir/element.hpp"
#include "onnxconv/abi.h"

namespace onnxconv::testing {
namespace {

using driver::Array;
using driver::Datum;

class Parser {
 public:
  Parser(const std::string& text, uint64_t seed) : text_(text), rest_(text), seed_(seed) {}

  Datum parse() {
    Datum datum;
    if (take("none")) {
      datum.present = false;
    } else if (take("seq")) {
      datum.container = OC_SEQUENCE;
      list("(", ";", ")", [&] {
        if (add_item(datum) == OC_MAP) datum.container = OC_MAP_SEQUENCE;
      });
    } else {
      datum.container = add_item(datum);
    }
    skip_spaces();
    if (!rest_.empty()) fail("the end");
    return datum;
  }

 private:
  int32_t add_item(Datum& datum) {
    if (!take("map")) {
      datum.arrays.push_back(tensor());
      return OC_TENSOR;
    }
    require("(");
    datum.arrays.push_back(tensor());
    require(";");
    datum.arrays.push_back(tensor());
    if (datum.arrays.back().dims != datum.arrays.rbegin()[1].dims) fail("a value for each key");
    require(")");
    return OC_MAP;
  }

  Array tensor() {
    Array array{.element = element()};
    if (sees("["))
      list("[", ",", "]", [&] { array.dims.push_back(static_cast<int64_t>(number())); });
    if (!sees("{")) {
      randomize(array);
      return array;
    }
    size_t count = 0;
    list("{", ",", "}", [&] {
      ++count;
      if (array.element == core::element::string) return array.strings.push_back(string());
      driver::append_number(array, number());
    });
    if (count != driver::element_count(array)) {
      fail(fmt::format("{} elements, not {},", driver::element_count(array), count));
    }
    return array;
  }

  void randomize(Array& array) {
    const core::ElementType& type = core::element_type(array.element);
    double lowest = type.is_float ? -1 : 0;
    double highest = type.is_float || array.element == core::element::boolean ? 1 : 9;
    if (take("in")) {
      require("[");
      lowest = static_cast<double>(number());
      require(",");
      highest = static_cast<double>(number());
      require("]");
    }
    driver::fill_randomly(array, lowest, highest, seed_ + (tensors_++ << 32));
  }

  int32_t element() {
    skip_spaces();
    const std::string_view name = rest_.substr(0, rest_.find_first_of(" \n[{;)"));
    constexpr int32_t last_type = 26;
    for (int32_t number = 1; number <= last_type; ++number) {
      if (core::element_type(number).name == name && take(name)) return number;
    }
    fail("an element type");
  }

  long double number() {
    if (take("true")) return 1;
    if (take("false")) return 0;
    char* end = nullptr;
    const long double value = std::strtold(rest_.data(), &end);
    if (end == rest_.data()) fail("a number");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    return value;
  }

  std::string string() {
    std::istringstream stream{std::string(rest_)};
    std::string value;
    if (!sees("\"") || !(stream >> std::quoted(value))) fail("a string in quotes");
    rest_ = std::string_view(text_).substr(text_.size() - stream.str().size() +
                                           static_cast<size_t>(stream.tellg()));
    return value;
  }

  template <class Item>
  void list(std::string_view open, std::string_view separator, std::string_view close, Item item) {
    require(open);
    while (!take(close)) {
      item();
      if (!sees(close)) require(separator);
    }
  }

  void skip_spaces() {
    while (!rest_.empty() && std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
      rest_.remove_prefix(1);
    }
  }

  bool sees(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }

  bool take(std::string_view token) {
    if (!sees(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void require(std::string_view token) {
    if (!take(token)) fail(token);
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    core::refuse("expected {} at column {} of `{}`", wanted, text_.size() - rest_.size() + 1,
                 text_);
  }

  const std::string& text_;
  std::string_view rest_;
  uint64_t seed_;
  uint64_t tensors_ = 0;
};

}  // namespace

Datum parse_value(const std::string& text, uint64_t seed) { return Parser(text, seed).parse(); }

}  // namespace onnxconv::testing
