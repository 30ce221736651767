// A function of one code, however many roundings it has inside, becomes a table. The steps that it
// replaces make that table from all 256 codes when the model loads.
#include "quantized.hpp"

namespace int8 {
namespace {

constexpr const char* table_op = "onnxconv::LookUp";

struct LookUp : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require(is_byte(node.input(0)) && is_byte(node.input(1)), "codes and entries must have 8 bits");
    node.set_output(0, node.input(1).element(), node.input(0).shape());
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("look_up.hpp");
    code.call("look_up", code.input(0), code.input(1));
  }
};

Value every_code(Element element) {
  const NewConstant<std::byte> codes = new_constant(element, {256});
  for (size_t i = 0; i < codes.data.size(); ++i) {
    codes.data[i] = static_cast<std::byte>(i);
  }
  return codes.value;
}

void tabulate(Rewriter& node) {
  Values inputs = node.inputs();
  Value source;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i % 3 != 2) {
      if (inputs[i] && !inputs[i].is_constant()) return;
      continue;
    }
    const Node before = inputs[i].producer();
    const Value codes = before.is(table_op) ? before.input(0) : inputs[i];
    // The steps that make a table have one axis, and stay as they are.
    if (codes.is_constant() || codes.rank() == 1 || (source && codes != source)) return;
    source = codes;
    inputs[i] = before.is(table_op) ? before.input(1) : every_code(codes.element());
  }
  node.replace(node.add(table_op, {source, node.copy(node, inputs).front()}));
}

}  // namespace

Entries table_entries() {
  return {op<LookUp>(table_op, since(1)),
          rewrite("tabulate_codes", stage::fuse, elementwise_op, tabulate)};
}

}  // namespace int8
