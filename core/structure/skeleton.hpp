// What makes blocks equal: their lines, with the variables renumbered and the numbers taken out.
#pragma once

#include <string>
#include <unordered_map>

#include "core/emit/program.hpp"

namespace onnxconv::core {

/// A number as a term of its own.
const Term* number_term(Program& program, std::string text, const NumberRole& role);

/// Makes such a term of each number in a line's arguments for which a variable could stand.
void split_numbers(Program& program, Line& line);

inline bool is_float(const Term& number) { return number.text.ends_with('F'); }

struct Number {
  const Term* term;
  /// Whether it stands in an option that need not be written.
  bool is_implied;

  /// Two that give the same need no variable.
  std::string_view written() const { return is_implied ? std::string_view() : term->text; }
};

class Skeleton {
 public:
  enum class Detail : uint8_t {
    calls,  ///< the kernels and the form of their arguments
    flow,   ///< also which values they pass on
    exact,  ///< also the dims: all that the text of a function depends on
  };

  Skeleton(const Program& program, Detail detail) : program_(program), detail_(detail) {}

  void add(const Line& line);
  void add_variable(size_t index);

  const std::string& key() const { return key_; }
  /// In the order of visit_terms.
  const std::vector<Number>& numbers() const { return numbers_; }

 private:
  void add_term(const Term& term);
  void add_number(size_t number);

  const Program& program_;
  Detail detail_;
  std::string key_;
  std::vector<Number> numbers_;
  /// How many of the next terms lie in an implied option.
  size_t implied_terms_ = 0;
  std::unordered_map<size_t, size_t> ordinals_;
};

}  // namespace onnxconv::core
