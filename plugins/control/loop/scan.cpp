// Scan. Its inputs are states and then the tensors to scan. Its body takes the states and a step of
// each of those tensors, and gives the states and a step of each scan output.
#include "iteration.hpp"

namespace loop {
namespace {

// An axis that a loop runs along.
struct Track {
  int64_t axis;
  bool reverse;
};

struct Layout {
  Values states;
  Values scanned;
  std::vector<Track> input_tracks;
  std::vector<Track> output_tracks;
};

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

// The sizes of axes that must agree, as inference and the code see them.
class CommonLength {
 public:
  void add(Value value, int64_t axis) { axes_.emplace_back(value, axis); }

  Dim dim() const {
    Dim length;
    for (const auto& [value, axis] : axes_) {
      length = unify(length, value.dim(axis), "the lengths of its inputs");
    }
    return length;
  }

  // Declares a variable for the length, unless a dim expresses it.
  Code declare(Emitter& code, const char* name) const {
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

 private:
  std::vector<std::pair<Value, int64_t>> axes_;
};

Type step_type(const Type& whole, int64_t axis) {
  return {whole.element, without_axis(whole.shape, axis)};
}

Code open_count(Emitter& code, const char* name, const Code& length) {
  Code index = code.new_variable(name);
  code.open_loop("for (int64_t " + index + " = 0; " + index + " < " + length + "; ++" + index +
                 ")");
  return index;
}

// Writes the loop over `length` steps of the tensors `scanned`.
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

// Opset 8: every operand has a batch axis in front, and each sequence may have its own length.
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

Entries scan_ops() { return {op<Scan>("Scan", since(9)), op<BatchedScan>("Scan", between(8, 8))}; }

}  // namespace loop
