// --weight-type. A large weight becomes a Cast or a DequantizeLinear of a narrow constant, as if
// the file had it so. Other plugins keep those forms narrow, and share a table that is tied to a
// layer.
#include "onnxconv/plugin.hpp"

#include <algorithm>
#include <cmath>

#include "onnxconv/sdk/composite.hpp"
#include "onnxconv/sdk/layout.hpp"
#include "onnxconv/sdk/options.hpp"
#include "rounding.hpp"

namespace weight_type {
namespace {

// Up to this many elements, a weight is not worth its scales, and a Cast of it would be folded.
constexpr int64_t largest_small = 4096;
// No word is lost on a smaller constant that is no matrix, filter or table.
constexpr int64_t least_remarked = 65536;

// How a node reads one of its operands.
struct Role {
  enum Kind : uint8_t { none, matrix, filters, table };

  Kind kind = none;
  // The axis along which the node sums, or along which a table's rows run.
  size_t axis = 0;

  bool operator==(const Role&) const = default;
};

Role role_of(const Node& node, size_t index) {
  const int rank = node.input(index).rank().value_or(0);
  const auto flag = [&](const char* name) { return node.get<int64_t>(name, 0) != 0; };
  if (node.is("Gather") && index == 0 && rank == 2 && node.get<int64_t>("axis", 0) % 2 == 0) {
    return {Role::table, 1};
  }
  if ((node.is("LSTM") || node.is("GRU") || node.is("RNN")) && (index == 1 || index == 2)) {
    return {Role::matrix, 2};
  }
  if (index != 1) return {};
  if (node.is("Conv")) return {Role::filters, 1};
  if (node.is("ConvTranspose")) return {Role::filters, 0};
  if (node.is("GroupedMatMul")) return {Role::matrix, flag("transB") ? 2U : 1U};
  const bool plain_gemm = node.is("Gemm") && !flag("transA") && node.get<float>("alpha", 1) == 1 &&
                          node.get<float>("beta", 1) == 1;
  if (rank != 2 || !(plain_gemm || node.is("MatMul"))) return {};
  return {Role::matrix, flag("transB") ? 1U : 0U};
}

// The transposes of the largest constants are not folded.
bool is_swap(const Node& node) { return permutation_of(node) == Int64s{1, 0}; }

// Whether these rows come to multiply other values, as a rotary embedding's cosines and sines do.
bool are_factors(Value rows, int steps = 8) {
  return steps > 0 && std::ranges::any_of(rows.users(), [&](const Node& user) {
           if (user.is("Mul")) return !user.input(0).is_constant() && !user.input(1).is_constant();
           if (user.op().find("Rotary") != std::string::npos) return user.input(0) != rows;
           return (user.has(trait::moves_data) || user.is("Cast")) &&
                  are_factors(user.output(), steps - 1);
         });
}

// No angle has turned at position 0, so that row is one number throughout. Coarse rounding would
// turn every key and query by a wrong angle.
bool is_rotary_table(const Node& gather, Value table) {
  if (!are_factors(gather.output())) return false;
  const std::vector<double> numbers = *table.numbers();
  return std::all_of(numbers.begin(), numbers.begin() + *table.dim(1).constant(),
                     [&](double number) { return number == numbers.front(); }) &&
         std::ranges::all_of(numbers, [](double number) { return std::abs(number) < 2; });
}

// A large layer before an ArgMax is what the option is for, and all before it is rounded anyway.
bool must_stay_exact(const Node& node, Value weight) {
  if (!node.output().is_exact()) return false;
  if (node.is("Gather") || weight.size().constant() < least_remarked) return true;
  const std::vector<double> numbers = *weight.numbers();
  return std::ranges::all_of(numbers, [](double number) { return number == std::floor(number); });
}

// What stands for a weight. For a table of halves, that is the table itself: its rows are widened
// after they are gathered.
Value narrow_form(Rewriter& graph, Value weight, Role role, const std::string& type) {
  if (type.ends_with("float16")) {
    const Value halves =
        in_halves(weight, type == "float16" ? Element::float16 : Element::bfloat16);
    return role.kind == Role::table ? halves : cast(graph, halves, Element::float32);
  }
  if (role.kind == Role::table && is_rotary_table(graph, weight)) {
    throw Misfit("it holds the angles of a rotary embedding");
  }
  const int64_t inputs = *weight.dim(static_cast<int64_t>(role.axis)).constant();
  if (role.kind == Role::filters && inputs < 32) return in_channels(graph, weight);
  return in_blocks(graph, weight, type == "int4" ? 4 : 8, role.axis);
}

// Every node that reads the operand in the same way gets the same narrow form.
void replace_readers(Rewriter& graph, Value operand, Value weight, Role role, Value narrow) {
  std::vector<Node> done;
  for (const Node& user : operand.users()) {
    if (!user || std::ranges::count(done, user) > 0 || must_stay_exact(user, weight)) continue;
    done.push_back(user);
    Values inputs = user.inputs();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == operand && role_of(user, i) == role) inputs[i] = narrow;
    }
    if (inputs == user.inputs()) continue;
    const Values outputs = user.outputs();
    const Values results = graph.copy(user, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i]) graph.replace(outputs[i], cast(graph, results[i], outputs[i].element()));
    }
  }
}

void leave_wide(Value weight, const std::string& type, const char* reason) {
  warn("the weight \"", weight.name(), "\", ", weight.type(), ", is not stored as ", type, ": ",
       reason);
}

Node first_user(Value value) {
  const std::vector<Node> users = value.users();
  return *std::ranges::find_if(users, [](const Node& user) { return static_cast<bool>(user); });
}

// Whether it changed the node.
bool narrow_operand(Rewriter& node, size_t index, Value weight, const std::string& type) {
  const Value operand = node.input(index);
  const Role role = role_of(node, index);
  const int64_t size = *weight.size().constant();
  try {
    if (role.kind == Role::none) {
      // One word for a constant that every layer reads.
      const bool multiplies = node.is("MatMul") || node.is("Gemm") || node.is("Einsum");
      if ((size < least_remarked && !multiplies) || is_swap(node) || node.is("Cast") ||
          first_user(operand) != node)
        return false;
      throw Misfit("this node has no form for narrow weights");
    }
    if (must_stay_exact(node, weight)) throw Misfit("the result is compared or rounded");
    const bool swapped = is_swap(operand.producer());
    Value narrow =
        narrow_form(node, weight, {role.kind, swapped ? 1 - role.axis : role.axis}, type);
    if (swapped) narrow = node.copy(operand.producer(), {narrow}).front();
    replace_readers(node, operand, weight, role, narrow);
    return true;
  } catch (const Misfit& reason) {
    leave_wide(weight, type, reason.what());
    return false;
  }
}

template <bool Halves>
void narrow_weights(Rewriter& node) {
  if (!option_text("type")) return;
  const std::string type = option_choice("type", {"float16", "bfloat16", "int8", "int4"});
  if (Halves && type.ends_with("float16")) return;
  const Values inputs = node.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Node before = inputs[i].producer();
    const bool is_cast = Halves && before.is("Cast") && inputs[i].element() == Element::float32 &&
                         role_of(node, i).kind != Role::none;
    Value weight = is_swap(before) || is_cast ? before.input(0) : inputs[i];
    if (!weight.is_constant() || weight.size().constant() <= largest_small) continue;
    const Element element = weight.element();
    if (element == Element::float64 && !Halves && role_of(node, i).kind != Role::none) {
      leave_wide(weight, type, "its layer calculates in doubles");
    }
    const bool suits = Halves ? element == Element::float16 || element == Element::bfloat16
                              : element == Element::float32;
    if (!suits || node.is("DequantizeLinear")) continue;
    if (is_cast)
      weight = constant(Element::float32, *constants(weight.shape()), *weight.numbers(), weight);
    if (narrow_operand(node, i, weight, type)) return;
  }
}

// Weights of 16 bits become layers at once. Those of 32 bits first take part in patterns.
Entries entries() {
  return {rewrite("narrow_weights", stage::modernize, any_op, narrow_weights<true>),
          rewrite("narrow_weights", stage::lower_integers, any_op, narrow_weights<false>)};
}

}  // namespace
}  // namespace weight_type

ONNXCONV_PLUGIN("weight_type", weight_type::entries());
