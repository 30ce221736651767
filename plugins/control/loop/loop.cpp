// Loop. Its inputs are a limit, a condition and the carried values. Its body takes the iteration
// number, the condition and those values, and gives the condition, those values and scan outputs.
#include "iteration.hpp"
#include "onnxconv/internal/scalars.hpp"

namespace loop {
namespace {

size_t carried_count(const Node& node) { return std::max<size_t>(node.inputs().size(), 2) - 2; }

bool is_used(Value value) { return !value.users().empty() || value.is_graph_output(); }

// Exporters write a while loop with the largest limit that there is.
bool has_limit(const Node& node) { return node.input(0) && known_item(node.input(0)) != INT64_MAX; }

bool always_starts(const Node& node) { return !node.input(1) || known_item(node.input(1)) == 1; }

// The standard has the body's condition ignored if the node has none. But ONNX Runtime obeys it,
// and ONNX Script writes `break` in that way.
bool may_break(const Body& body) {
  return body.outputs[0] != body.inputs[1] && known_item(body.outputs[0]) != 1;
}

bool runs_to_limit(const Node& node, const Body& body) {
  return has_limit(node) && always_starts(node) && !may_break(body);
}

Dim trip_count(const Node& node, const Body& body) {
  return runs_to_limit(node, body) ? max(known_item(node.input(0)), 0) : Dim();
}

// The counter and the condition have one element, and the rank that the body declares.
Type single_type(const Inference& node, size_t input, Element element, int usual_rank) {
  return {element,
          Dims(static_cast<size_t>(node.declared_rank("body", input).value_or(usual_rank)), 1)};
}

// Writes the head of the loop and defines the body's first two inputs. Gives the variable that the
// body's condition goes to, if there is one.
Code open_loop(Emitter& code, const Body& body) {
  Code running;
  if (may_break(body) || !always_starts(code)) {
    running = code.new_variable("running");
    code.line("bool " + running + " = " + (code.input(1) ? condition(code.input(1)) : true) + ";");
  }
  Code test = running;
  if (!has_limit(code) && !is_used(body.inputs[0])) {
    code.open_loop("while (" + (test.empty() ? Code(true) : test) + ")");
  } else {
    const Code index = code.new_variable("i");
    if (has_limit(code)) {
      test = index + " < " + int_item(code.input(0)) + (test.empty() ? test : " && " + test);
    }
    code.open_loop("for (int64_t " + index + " = 0; " + test + "; ++" + index + ")");
    const Value counter = body.inputs[0];
    if (is_used(counter)) {
      code.define(counter, counter.rank() == 0 ? call("scalar", "ctx", index)
                                               : call("ctx.filled", *counter.shape(), index));
    }
  }
  // Handing the condition on is no use of it.
  const Value truth = body.inputs[1];
  if (!truth.users().empty() ||
      std::count(body.outputs.begin() + 1, body.outputs.end(), truth) > 0) {
    code.define(truth, call("ctx.filled", *truth.shape(), true));
  }
  return may_break(body) ? running : Code();
}

struct Loop : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_single(node.input(0), "the trip count");
    require_single(node.input(1), "the condition");
    const size_t carried = carried_count(node);
    std::vector<Type> inputs{
        single_type(node, 0, Element::int64, 0),
        single_type(node, 1, Element::boolean, node.input(1).rank().value_or(0))};
    for (size_t i = 0; i < carried; ++i) {
      require(bool(node.input(2 + i)), "the carried value ", i, " has no initial value");
      inputs.push_back(node.input(2 + i).type());
    }
    const Body body = infer_iterations(node, inputs, {2, 1, carried});
    require(body.outputs[0].element() == Element::boolean, "its body's condition is ",
            body.outputs[0].type(), ", but must be a bool");
    require_single(body.outputs[0], "its body's condition");

    for (size_t i = 0; i < carried; ++i) {
      Type type = body.inputs[2 + i].type();
      // An optional that the body always fills is a plain value afterwards.
      type.optional = body.outputs[1 + i].type().optional;
      node.set_output(i, type);
    }
    for (size_t i = carried; i < node.outputs().size(); ++i) {
      node.set_output(i, stacked(body.outputs[1 + i].type(), trip_count(node, body)));
    }
  }

  static void emit(const Config&, Emitter& code) {
    const Body body = code.body("body");
    const size_t count = carried_count(code);
    std::vector<Carried> carried;
    carried.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      carried.emplace_back(code, code.input(2 + i), body.inputs[2 + i], body.outputs[1 + i],
                           code.output(i));
    }
    std::vector<Collector> collectors;
    for (size_t i = count; i < code.outputs().size(); ++i) {
      collectors.emplace_back(code, code.output(i),
                              runs_to_limit(code, body) ? int_item(code.input(0)) : Code());
    }

    const Code running = open_loop(code, body);
    for (const Carried& value : carried) {
      value.begin_iteration(code);
    }
    code.write(body);
    if (!running.empty()) code.line(running + " = " + condition(body.outputs[0]) + ";");
    for (size_t i = 0; i < collectors.size(); ++i) {
      collectors[i].push(code, peek(body.outputs[1 + count + i]));
    }
    for (const Carried& value : carried) {
      value.end_iteration(code);
    }
    code.close();

    for (const Carried& value : carried) {
      value.finish(code);
    }
    for (size_t i = 0; i < collectors.size(); ++i) {
      const Value result = code.output(count + i);
      if (!result) continue;
      Options options;
      if (less(0, trip_count(code, body)) != 1) {
        const Value step = body.outputs[1 + count + i];
        options.add("step", shape_without_steps(step, without_axis(result.shape(), 0)));
      }
      code.define(result, collectors[i].stack(options));
    }
  }
};

}  // namespace

Entries loop_op() { return op<Loop>("Loop", since(1)); }

}  // namespace loop
