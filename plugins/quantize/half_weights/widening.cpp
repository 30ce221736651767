#include "widening.hpp"

#include <algorithm>

#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

// A constant with more elements than this is a table or a matrix, and stays narrow on disk.
constexpr int64_t most_widened = 16384;

struct Narrow {
  using Config = Element;

  static Config extract_config(const Node& node) { return node.get<Element>("to"); }

  static void infer_types(const Config& to, Inference& node) {
    node.set_output(0, to, node.input(0).shape());
  }

  static void emit(const Config& to, Emitter& code) {
    include_kernel("cast.hpp");
    code.call(templated("cast", to), code.input(0));
  }
};

struct Widen : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::float32, node.input(0).shape());
  }

  static void emit(const Config&, Emitter& code) { Narrow::emit(Element::float32, code); }
};

bool is_large_constant(Value value) {
  return value.is_constant() && value.size().constant() > most_widened;
}

// Whether float32 is at hand, or the value is where a model's calculation starts.
bool invites_widening(Value value) {
  const Node producer = value.producer();
  return is_half(value) && !value.is_exact() &&
         (producer.is(narrow_op) ||
          (producer.is("Gather") && is_large_constant(producer.input(0))));
}

bool can_widen(const Node& node) {
  if (!node.has(trait::any_float)) return false;
  // A cache that grows by a little is better copied as it is.
  const bool only_copies = node.has(trait::moves_data) && !node.has(trait::elementwise);
  return !only_copies || std::ranges::all_of(node.inputs(), [](Value input) {
    return !is_half(input) || invites_widening(input) ||
           (input.is_constant() && !is_large_constant(input));
  });
}

// Replaces a node by one that calculates in float32. The input with this index, if it is a
// constant, is widened when the model loads, and so are all large ones.
void calculate_wide(Rewriter& node, std::optional<size_t> weights = {}) {
  Values inputs = node.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!is_half(inputs[i])) continue;
    const bool stays = is_large_constant(inputs[i]) || (i == weights && inputs[i].is_constant());
    inputs[i] = stays ? node.add(widen_op, {inputs[i]}) : widened(node, inputs[i]);
  }
  const Values outputs = node.outputs();
  const Values results = node.copy(node, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    const bool narrows = is_half(outputs[i]);
    node.replace(outputs[i],
                 narrows ? narrowed(node, results[i], outputs[i].element()) : results[i]);
  }
}

// A convolution sums in float32 in any case, so the calculation may start there.
void widen_convolution(Rewriter& node) {
  if (is_half(node.input(0))) calculate_wide(node, 1);
}

void widen_node(Rewriter& node) {
  const Values inputs = node.inputs();
  if (std::none_of(inputs.begin(), inputs.end(), invites_widening)) return;
  if (node.is("Cast")) {
    const bool undoes = node.output().element() == Element::float32;
    if (undoes && inputs[0].producer().is(narrow_op)) node.replace(widened(node, inputs[0]));
    return;
  }
  // A large addend, such as a position embedding, is no larger than the result.
  const auto is_table = [&](Value input) {
    return is_half(input) && is_large_constant(input) && !node.has(trait::elementwise);
  };
  if (can_widen(node) && std::none_of(inputs.begin(), inputs.end(), is_table)) calculate_wide(node);
}

// The operands whose very numbers a node hands on, or applies a function to.
Values operands_in_result(const Node& node) {
  Values operands = node.inputs();
  std::erase_if(operands, [](Value input) { return !input || input.is_constant(); });
  const bool hands_on =
      node.has(trait::moves_data) || (node.has(trait::elementwise) && operands.size() == 1);
  std::erase_if(operands,
                [&](Value input) { return !hands_on || input.element() != Element::float32; });
  return operands;
}

// Makes all users of a node's float32 results read them after they were rounded to `element`.
void round_for_all(Rewriter& graph, const Node& producer, Element element) {
  const Values outputs = producer.outputs();
  const Values results = graph.copy(producer, producer.inputs());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    Value result = results[i];
    if (result.element() == Element::float32) {
      result = graph.add("Cast", {result}, {{"to", static_cast<int64_t>(element)}}, producer);
      result =
          graph.add("Cast", {result}, {{"to", static_cast<int64_t>(Element::float32)}}, producer);
    }
    graph.replace(outputs[i], result);
  }
}

// A Narrow that is still here has a reader of 16 bits. A value has one rounding, so whatever else
// reads the same numbers must not see more bits of them.
void round_for_other_readers(Rewriter& narrow) {
  Values seen;
  std::vector<Node> shared;
  Values pending{narrow.input(0)};
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    const Node producer = value.producer();
    if (!producer || producer.is("Cast") || std::ranges::count(seen, value) > 0) continue;
    seen.push_back(value);
    if (!value.has_one_user() && std::ranges::count(shared, producer) == 0)
      shared.push_back(producer);
    const Values operands = operands_in_result(producer);
    pending.insert(pending.end(), operands.begin(), operands.end());
  }
  for (const Node& producer : shared) {
    round_for_all(narrow, producer, narrow.output().element());
  }
}

}  // namespace

Entries widening_entries() {
  return {op<Narrow>(narrow_op, since(1), trait::elementwise),
          op<Widen>(widen_op, since(1), trait::at_load_time),
          lowering("vulkan", narrow_op),
          rewrite("widen_convolution", stage::widen, "Conv", widen_convolution),
          rewrite("widen_convolution", stage::widen, "ConvTranspose", widen_convolution),
          rewrite("round_for_all_readers", stage::round, narrow_op, round_for_other_readers),
          rewrite("widen_to_float32", stage::widen, any_op, widen_node)};
}
