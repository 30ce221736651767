// Generated code before it is text: calls, options and formulas as a graph of terms.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace onnxconv::core {

struct Term;
using Terms = std::vector<const Term*>;

struct Term {
  enum class Kind : uint8_t {
    // Leaves.
    text,            ///< C++ as its author wrote it
    string,          ///< a string literal, which may hold text of the model
    literal,         ///< a number of a formula
    number,          ///< a number in a step, which may become a parameter. `number` is its role.
    context,         ///< the context, as a kernel gets it
    context_member,  ///< its member `text`
    steps,           ///< the StepContext that holds it
    variable,        ///< the program's variable `number`
    movable,         ///< the same, which its last use may move
    operand,         ///< a formula's operand `number`
    // Made of parts.
    joined,     ///< one after another
    call,       ///< a callee and its arguments
    list,       ///< in braces
    option,     ///< the value of the option `text`
    implied,    ///< the same, which the kernel's default makes needless to write
    element,    ///< an array and an index
    item,       ///< a tensor's only element
    prefix,     ///< after the operator `text`
    infix,      ///< with the operator `text` between them
    operation,  ///< what one op of a formula computes: a value that can have a name
    function,   ///< a formula, as a function object of `number` operands
  };

  Kind kind;
  std::string text{};
  Terms parts{};
  size_t number = 0;
  /// Its place in the table, which is no part of its value.
  size_t index = 0;

  bool is_variable() const { return kind == Kind::variable || kind == Kind::movable; }
  bool is_option() const { return kind == Kind::option || kind == Kind::implied; }
  /// Of a call: the name of the function, without template arguments. Empty if it has none.
  std::string_view callee() const;
};

/// Holds each term once, so equal terms have one address.
class TermTable {
 public:
  const Term* add(Term term);
  const Term* text(std::string text) { return add({Term::Kind::text, std::move(text)}); }
  const Term* variable(size_t number, bool movable = false) {
    return add({.kind = movable ? Term::Kind::movable : Term::Kind::variable, .number = number});
  }
  const Term* call(const Term* callee, Terms arguments);
  const Term* join(Terms parts) {
    return add({.kind = Term::Kind::joined, .parts = std::move(parts)});
  }

  /// The text by which a term crosses the ABI: a mark, which plugins may join with text of theirs.
  static std::string piece(const Term& term);
  /// The term of such a mark, or null.
  const Term* find(std::string_view piece) const;
  /// Marks and raw text as one term. In the text it finds string literals, `ctx` and `$K`.
  const Term* read(std::string_view pieces);

 private:
  struct Hash {
    size_t operator()(const Term& term) const;
  };
  struct Equal {
    bool operator()(const Term& a, const Term& b) const;
  };

  void read_raw(std::string_view raw, Terms& parts);

  std::unordered_set<Term, Hash, Equal> terms_;
  Terms by_index_;
};

/// Visits a term and then its parts, in the order of their text, but not the insides of a function.
void visit_terms(const Term& root, const std::function<void(const Term&)>& visit);

/// The term with others in place of those for which `replace` gives one. It asks in the order of
/// visit_terms, and not about the parts of a term that it has replaced.
const Term* replace_terms(TermTable& table, const Term& root,
                          const std::function<const Term*(const Term&)>& replace);

/// Every term under `root` once, each after its parts.
Terms distinct_terms(const Term& root);

}  // namespace onnxconv::core
