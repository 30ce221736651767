// Scan in opset 8: every operand has a batch axis in front, and each sequence may have its own
// length.
#include "scanning.hpp"

namespace loop {
namespace {

struct BatchedScan {
  using Config = Layout;

  static Config extract_config(const Node& node) { return read_layout(node); }

  static CommonLength batch(const Layout& layout) {
    CommonLength size;
    for (const Values& values : {layout.states, layout.scanned}) {
      for (const Value value : values) {
        size.add(value, 0);
      }
    }
    return size;
  }

  static CommonLength steps(const Layout& layout) {
    CommonLength length;
    for (const Value value : layout.scanned) {
      length.add(value, 1);
    }
    return length;
  }

  static void infer_types(const Layout& layout, Inference& node) {
    const size_t count = layout.states.size();
    std::vector<Type> inputs;
    for (const Value state : layout.states) {
      inputs.push_back(step_type(state.type(), 0));
    }
    for (const Value value : layout.scanned) {
      inputs.push_back(step_type(step_type(value.type(), 1), 0));
    }
    const Body body = infer_iterations(node, inputs, {0, 0, count});
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      const Type one =
          i < count ? body.inputs[i].type() : stacked(body.outputs[i].type(), steps(layout).dim());
      node.set_output(i, stacked(one, batch(layout).dim()));
    }
  }

  // The shape of a sequence's state or scan output, if the batch is empty.
  static Dims shape_without_batch(const Layout& layout, const Emitter& code, size_t index) {
    const Body body = code.body("body");
    const MaybeDims one = without_axis(code.output(index).shape(), 0);
    if (index < layout.states.size()) return shape_without_steps(body.inputs[index], one);
    if (!one) return {};
    const Dim length = steps(layout).dim();
    return join({length.known() ? length : 0},
                shape_without_steps(body.outputs[index], without_axis(one, 0)));
  }

  // Scans one sequence, and adds its results to `results`.
  static void write_sequence(const Layout& layout, Emitter& code, const Code& row,
                             const Code& longest, const std::vector<Collector>& results) {
    const Body body = code.body("body");
    const size_t count = layout.states.size();
    const auto of_row = [&](Value value) { return call("scan_input", "ctx", peek(value), row); };
    Code length = longest;
    if (code.input(0)) {
      length = code.new_variable("length");
      code.line("const int64_t " + length + " = " +
                call("unpadded_length", peek(code.input(0)), row, longest) + ";");
    }
    std::vector<Carried> states;
    states.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      states.emplace_back(code, of_row(layout.states[i]), body.inputs[i], body.outputs[i], Value());
    }
    std::vector<Collector> collectors;
    for (size_t i = count; i < results.size(); ++i) {
      collectors.emplace_back(code, code.output(i), length);
    }
    std::vector<Code> scanned;
    std::transform(layout.scanned.begin(), layout.scanned.end(), std::back_inserter(scanned),
                   of_row);
    write_steps(code, layout, scanned, length, states, collectors);

    for (size_t i = 0; i < results.size(); ++i) {
      if (!code.output(i)) continue;
      if (i < count) {
        results[i].push(code, states[i].variable());
        continue;
      }
      const Dims step = slice(shape_without_batch(layout, code, i), 1);
      results[i].push(code,
                      collectors[i - count].stack(Options("padded_to", longest).add("step", step)));
    }
  }

  static void emit(const Layout& layout, Emitter& code) {
    const Code rows = batch(layout).declare(code, "rows");
    const Code longest = steps(layout).declare(code, "steps");
    std::vector<Collector> results;
    for (const Value output : code.outputs()) {
      results.emplace_back(code, output, rows, "_rows");
    }
    write_sequence(layout, code, open_count(code, "row", rows), longest, results);
    code.close();
    for (size_t i = 0; i < results.size(); ++i) {
      if (!code.output(i)) continue;
      code.define(code.output(i),
                  results[i].stack(Options("step", shape_without_batch(layout, code, i))));
    }
  }
};

}  // namespace

Entries batched_scan_op() { return op<BatchedScan>("Scan", between(8, 8)); }

}  // namespace loop
