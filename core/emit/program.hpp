// Generated code before it has names or text: functions of lines, each of results and a term.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/emit/ports.hpp"
#include "core/ir/graph.hpp"

namespace onnxconv::core {

using Words = std::vector<std::string>;
/// Modules, outermost first.
using Path = std::vector<std::string>;

struct Variable {
  enum class Kind : uint8_t {
    value,    ///< a local that holds a value of the graph
    dim,      ///< a local integer
    number,   ///< a number in which equal blocks differ
    scope,    ///< a local that matters only by living
    helper,   ///< a local whose type only its author knows
    holder,   ///< a struct of inputs and outputs, which functions get by reference
    slot,     ///< a member of that
    weight,   ///< a member of the weights that is read from the file
    derived,  ///< a member of the weights that is computed at load time
    part,     ///< a member of the weights that holds those of a call, or of a loop's calls
    function,
  };

  Kind kind;
  /// What to name it, unless it is a value or a member.
  std::string word{};
  const Value* value = nullptr;
  /// The node that computes it or reads it, and the function that this calls.
  const Node* node = nullptr;
  std::string callee{};
  /// Of a dim.
  int atom = -1;
  /// Of a number or a holder.
  std::string type{};
  /// Of a slot.
  const Slot* slot = nullptr;
  /// Of a function, its place in the program. Of one use of a weight, the weight's own variable.
  size_t index = 0;
  /// Of a part, the functions that it serves. Several make it an array.
  std::vector<size_t> callees{};
  /// Whether steps of one kind read it far apart, as each layer does a mask.
  bool is_shared = false;
  /// Whether it collects the results of a loop, of which `index` is the first.
  bool is_array = false;

  bool is_local() const { return kind <= Kind::helper; }
  bool is_member() const { return kind >= Kind::weight && kind <= Kind::part; }
};

/// One appearance of a variable.
struct Mark {
  enum class Use : uint8_t { reads, may_move, defines };

  size_t variable;
  Use use = Use::reads;
};

/// One axis in the comment on a step.
struct AxisText {
  std::string text;
  /// What to say if equal blocks differ here.
  std::string vague;
};

struct Line {
  enum class Form : uint8_t {
    step,     ///< defines its results, if it has any. Without code it only declares one.
    returns,  ///< returns its code
    raw,      ///< is its code, as its author wrote it
  };

  explicit Line(const Term* code, std::vector<size_t> results = {}, Form form = Form::step);
  /// Also makes the marks anew.
  void set_code(const Term* new_code);

  const Term* code = nullptr;
  std::vector<size_t> results;
  Form form;
  /// The results, and then the variables of the code, in order.
  std::vector<Mark> marks;
  int32_t kind = OC_LINE;
  /// The node that wrote it, which may lie in a body, and the module that it counts as a part of.
  const Node* node = nullptr;
  const Path* path = nullptr;
  /// If not 0, the number of the side work that it is a part of. See hoist_side_work.
  size_t side = 0;
  /// The value whose shape goes in its comment, and that shape in its function's words.
  const Value* shown = nullptr;
  std::optional<std::vector<AxisText>> shape;
  /// Whether it does nothing but define its variables.
  bool is_pure = false;
  /// Whether it only checks or fills slots, and so belongs in NAME_ports.hpp.
  bool is_glue = false;
  /// Whether working out an argument may fail, and so before the line has used the context.
  bool may_fail_early = false;
  /// Whether its uses of the context count as steps.
  bool is_counted = false;

  /// The call that gives its results, or whose result it assigns. It may be null.
  const Term* call() const;
  bool moves_data() const { return node != nullptr && (node->traits & OC_MOVES_DATA) != 0; }
  bool opens() const { return kind != OC_LINE && kind != OC_LINE_CLOSES; }
  bool closes() const { return kind == OC_LINE_CLOSES || kind == OC_LINE_CLOSES_AND_OPENS; }
  void visit(const std::function<void(const Term&)>& visitor) const {
    if (code != nullptr) visit_terms(*code, visitor);
  }
};

using Lines = std::vector<Line>;

/// Why some steps belong together.
enum class Reason : uint8_t {
  none,    ///< they are one step, or a whole body
  module,  ///< the model says so
  side,    ///< they work out what the blocks share
  shape,   ///< they lie between a fork and its join, or repeat
  stage,   ///< they work at one resolution
  length,  ///< their function would be too long
  glue,
};

/// The steps of one call. Of equal functions only the first is printed.
struct Function {
  /// The variable that names it.
  size_t name = 0;
  Reason reason = Reason::none;
  /// The module that it computes or lies in, and what it looks like: `residual_block`.
  Path path{};
  std::string label{};
  /// Without the context and the weights.
  std::vector<size_t> parameters{};
  std::vector<size_t> results{};
  /// Without the statement that returns, except in `forward`.
  Lines lines{};
  /// The variables that a loop over equal blocks assigns to.
  std::set<size_t> carried{};
  /// What its comments and variables call each atom.
  std::map<int, std::string> dim_names{};

  /// The first of the functions that equal it. That one lists them all.
  size_t original = 0;
  std::vector<size_t> copies{};
  /// What its call gives for the numbers in which they differ.
  Terms numbers{};
  /// The weights and the parts that its lines read, in order.
  std::vector<size_t> members{};
};

/// What is known of the place where a number stands.
struct NumberRole {
  std::string name;
  /// Whether any integer type serves there, which in a bare argument may pick another overload.
  bool is_in_braces = false;
  /// Whether it counts the layers of a holder.
  bool is_index = false;

  auto operator<=>(const NumberRole&) const = default;
};

/// What stands before a shader's name in the code.
inline constexpr std::string_view shader_scope = "shaders::";

/// One that a lowering wrote for this model.
struct Shader {
  std::string name;
  std::string text;
};

struct Program {
  TermTable* terms;
  DimTable* dims;
  const Ports* ports;
  std::deque<Variable> variables{};
  /// Of the model's inputs, and of the holders, in order.
  std::vector<size_t> inputs{};
  std::vector<size_t> holders{};
  /// The steps at load time, and those of `forward` until they are cut into functions.
  Lines load{};
  Lines forward{};
  /// Each comes before its caller, and the last is `forward`.
  std::vector<Function> functions{};
  std::set<std::string> kernels{};
  /// The device that it runs on, or nothing for the CPU.
  std::string device{};
  std::vector<Shader> shaders{};
  /// The variable of each symbol, and of each atom that a function works out where it needs it.
  std::map<int, size_t> atoms{};
  /// For an atom that could fail, the first value that has it as a size. After that it cannot.
  std::map<int, size_t> proofs{};
  std::deque<Path> paths{};
  std::vector<NumberRole> number_roles{};

  size_t add(Variable variable) {
    variables.push_back(std::move(variable));
    return variables.size() - 1;
  }
  /// The entry of `atoms`, which it adds if there is none.
  size_t variable_of(int atom);
  /// The entries of `proofs` for an atom and those inside it.
  std::vector<size_t> proofs_of(int atom) const;
  /// Whether a line does nothing but define a dim.
  bool is_dim(const Line& line) const {
    return line.is_pure && variables[line.results.front()].kind == Variable::Kind::dim;
  }
  /// The function that a line calls for its results, or null.
  const Function* callee_of(const Line& line) const;
  bool is_value(size_t variable) const { return variables[variable].kind == Variable::Kind::value; }
};

/// The variables in some lines, each once, in order, after those in `first`.
std::vector<size_t> variables_in(const Lines& lines, std::vector<size_t> first = {});

/// For each variable in some lines, the place of the last that names it.
std::unordered_map<size_t, size_t> last_uses_in(const Lines& lines);

/// Returns one result, or several in braces.
Line return_line(TermTable& terms, const Terms& results);

/// `target = value`.
const Term* assignment(TermTable& terms, const Term* target, const Term* value);

/// Removes the pure lines whose variables nothing reads.
void remove_unused_lines(const Program& program, Lines& lines);

/// Leaves `may_move` only on a variable's last use, and only where that runs once.
void settle_moves(Lines& lines);

}  // namespace onnxconv::core
