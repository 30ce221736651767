// Generated code before it has names or text: lines, each of results and a term.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

struct Variable {
  enum class Kind : uint8_t {
    value,    ///< a local that holds a value of the graph
    dim,      ///< a local integer
    scope,    ///< a local that matters only by living
    helper,   ///< a local whose type only its plugin knows
    weight,   ///< a member of the weights that is read from the file
    derived,  ///< a member of the weights that is computed at load time
    function,
  };

  Kind kind;
  /// Words to make its name of, the most telling last.
  std::vector<std::string> words{};
  const Value* value = nullptr;
  /// The node that computes it, and the function that this calls.
  const Node* node = nullptr;
  std::string callee{};
  /// Of a dim.
  int atom = -1;
  /// Of a function.
  bool uses_weights = false;

  bool is_local() const { return kind <= Kind::helper; }
  bool is_member() const { return kind == Kind::weight || kind == Kind::derived; }
  bool needs_weights() const { return is_member() || uses_weights; }
};

/// One appearance of a variable.
struct Mark {
  enum class Use : uint8_t { reads, may_move, defines };

  size_t variable;
  Use use = Use::reads;
};

struct Line {
  enum class Form : uint8_t {
    step,     ///< defines its results, if it has any. Without code it only declares one.
    returns,  ///< returns its code
    raw,      ///< is its code, as a plugin wrote it
  };

  explicit Line(const Term* code, std::vector<size_t> results = {}, Form form = Form::step);

  const Term* code;
  std::vector<size_t> results;
  Form form;
  /// The results, and then the variables of the code, in order.
  std::vector<Mark> marks;
  int32_t kind = OC_LINE;
  /// The node that wrote it, which may lie in a body.
  const Node* node = nullptr;
  /// The value whose shape goes in its comment.
  const Value* shown = nullptr;
  /// Whether it does nothing but define its variables.
  bool is_pure = false;
  /// Whether working out an argument may fail, and so before the line has used the context.
  bool may_fail_early = false;
  /// Whether its uses of the context count as steps.
  bool is_counted = false;

  void visit(const std::function<void(const Term&)>& visitor) const {
    if (code != nullptr) visit_terms(*code, visitor);
  }
};

using Lines = std::vector<Line>;

struct Program {
  TermTable* terms;
  std::vector<Variable> variables{};
  std::vector<size_t> inputs{};
  /// The steps at load time, and those of `forward`, whose last line returns.
  Lines load{};
  Lines forward{};
  std::set<std::string> kernels{};

  size_t add(Variable variable) {
    variables.push_back(std::move(variable));
    return variables.size() - 1;
  }
  /// Whether a line does nothing but define a dim.
  bool is_dim(const Line& line) const {
    return line.is_pure && variables[line.results.front()].kind == Variable::Kind::dim;
  }
};

/// Returns one result, or several in braces.
Line return_line(TermTable& terms, const Terms& results);

/// Removes the pure lines whose variables nothing reads.
void remove_unused_lines(const Program& program, Lines& lines);

/// Leaves `may_move` only on a variable's last use, and only where that runs once.
void settle_moves(Lines& lines);

}  // namespace onnxconv::core
