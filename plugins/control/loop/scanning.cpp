#include "scanning.hpp"

namespace loop {
namespace {

Int64s per_operand(const Node& node, const char* name, size_t count) {
  auto list = node.get<Int64s>(name, Int64s(count));
  require(list.size() == count, "the attribute ", name, " is ", list, ", but must have ", count,
          " entries");
  return list;
}

std::vector<Track> tracks(const Int64s& axes, const Int64s& directions) {
  std::vector<Track> result;
  for (size_t i = 0; i < axes.size(); ++i) {
    require(directions[i] == 0 || directions[i] == 1, "a direction is ", directions[i],
            ", but must be 0 or 1");
    result.push_back({axes[i], directions[i] == 1});
  }
  return result;
}

}  // namespace

// Opset 8 has an input of sequence lengths in front, and no choice of axes.
Layout read_layout(const Node& node) {
  const bool batched = node.opset() < 9;
  const Values all = node.inputs();
  const auto first = all.begin() + (batched ? 1 : 0);
  const auto count = node.get<int64_t>("num_scan_inputs");
  require(count >= 1 && count <= all.end() - first, "num_scan_inputs is ", count,
          ", but must be from 1 to ", all.end() - first);
  require(std::find(first, all.end(), Value()) == all.end(), "one of its inputs is left out");
  Layout layout{Values(first, all.end() - count), Values(all.end() - count, all.end()), {}, {}};
  const size_t inputs = layout.scanned.size();
  const size_t outputs =
      std::max(node.outputs().size(), layout.states.size()) - layout.states.size();
  if (batched) {
    layout.input_tracks = tracks(Int64s(inputs), per_operand(node, "directions", inputs));
    layout.output_tracks.resize(outputs);
    return layout;
  }
  layout.input_tracks = tracks(per_operand(node, "scan_input_axes", inputs),
                               per_operand(node, "scan_input_directions", inputs));
  layout.output_tracks = tracks(per_operand(node, "scan_output_axes", outputs),
                                per_operand(node, "scan_output_directions", outputs));
  return layout;
}

Dim CommonLength::dim() const {
  Dim length;
  for (const auto& [value, axis] : axes_) {
    length = unify(length, value.dim(axis), "the lengths of its inputs");
  }
  return length;
}

Code CommonLength::declare(Emitter& code, const char* name) const {
  bool proven = true;
  for (const auto& [value, axis] : axes_) {
    proven = proven && value.dim(axis) == dim();
  }
  if (proven) return dim();
  std::vector<Code> lengths;
  lengths.reserve(axes_.size());
  for (const auto& [value, axis] : axes_) {
    lengths.push_back(call(peek(value) + ".dim", axis));
  }
  Code variable = code.new_variable(name);
  code.line("const int64_t " + variable + " = " + call("common_length", lengths) + ";");
  return variable;
}

Type step_type(const Type& whole, int64_t axis) {
  return {whole.element, without_axis(whole.shape, axis)};
}

Code open_count(Emitter& code, const char* name, const Code& length) {
  Code index = code.new_variable(name);
  code.open_loop("for (int64_t " + index + " = 0; " + index + " < " + length + "; ++" + index +
                 ")");
  return index;
}

void write_steps(Emitter& code, const Layout& layout, const std::vector<Code>& scanned,
                 const Code& length, const std::vector<Carried>& states,
                 const std::vector<Collector>& collectors) {
  const Body body = code.body("body");
  const Code index = open_count(code, "t", length);
  for (const Carried& state : states) {
    state.begin_iteration(code);
  }
  for (size_t i = 0; i < scanned.size(); ++i) {
    const Track track = layout.input_tracks[i];
    code.define(
        body.inputs[states.size() + i],
        call("scan_input", "ctx", scanned[i], track.reverse ? length + " - 1 - " + index : index,
             Options().add("axis", track.axis, 0)));
  }
  code.write(body);
  for (size_t i = 0; i < collectors.size(); ++i) {
    collectors[i].push(code, peek(body.outputs[states.size() + i]));
  }
  for (const Carried& state : states) {
    state.end_iteration(code);
  }
  code.close();
}

}  // namespace loop
