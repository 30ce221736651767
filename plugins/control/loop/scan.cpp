// Scan since opset 9.
#include "scanning.hpp"

namespace loop {
namespace {

struct Scan {
  using Config = Layout;

  static Config extract_config(const Node& node) { return read_layout(node); }

  static CommonLength steps(const Layout& layout) {
    CommonLength length;
    for (size_t i = 0; i < layout.scanned.size(); ++i) {
      length.add(layout.scanned[i], layout.input_tracks[i].axis);
    }
    return length;
  }

  static void infer_types(const Layout& layout, Inference& node) {
    const size_t count = layout.states.size();
    std::vector<Type> inputs;
    for (const Value state : layout.states) {
      inputs.push_back(state.type());
    }
    for (size_t i = 0; i < layout.scanned.size(); ++i) {
      inputs.push_back(step_type(layout.scanned[i].type(), layout.input_tracks[i].axis));
    }
    const Dim length = steps(layout).dim();
    const Body body = infer_iterations(node, inputs, {0, 0, count});
    for (size_t i = 0; i < count; ++i) {
      node.set_output(i, body.inputs[i].type());
    }
    for (size_t i = 0; i < layout.output_tracks.size(); ++i) {
      node.set_output(
          count + i, stacked(body.outputs[count + i].type(), length, layout.output_tracks[i].axis));
    }
  }

  static void emit(const Layout& layout, Emitter& code) {
    const Body body = code.body("body");
    const size_t count = layout.states.size();
    const Code length = steps(layout).declare(code, "steps");
    std::vector<Carried> states;
    states.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      states.emplace_back(code, layout.states[i], body.inputs[i], body.outputs[i], code.output(i));
    }
    std::vector<Collector> collectors;
    collectors.reserve(layout.output_tracks.size());
    for (size_t i = 0; i < layout.output_tracks.size(); ++i) {
      collectors.emplace_back(code, code.output(count + i), length);
    }
    std::vector<Code> scanned;
    std::transform(layout.scanned.begin(), layout.scanned.end(), std::back_inserter(scanned), peek);
    write_steps(code, layout, scanned, length, states, collectors);

    for (size_t i = 0; i < collectors.size(); ++i) {
      const Value result = code.output(count + i);
      if (!result) continue;
      const Track track = layout.output_tracks[i];
      Options options = Options().add("axis", track.axis, 0).add("reverse", track.reverse, false);
      if (less(0, steps(layout).dim()) != 1) {
        options.add("step", shape_without_steps(body.outputs[count + i],
                                                without_axis(result.shape(), track.axis)));
      }
      code.define(result, collectors[i].stack(options));
    }
  }
};

}  // namespace

Entries scan_op() { return op<Scan>("Scan", since(9)); }

}  // namespace loop
