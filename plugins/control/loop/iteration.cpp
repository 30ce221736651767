#include "iteration.hpp"

#include <algorithm>

namespace loop {
namespace {

// Whether widening changed nothing. Dims that are unknown on both sides count as equal here.
bool same_type(const Type& a, const Type& b) {
  if (a.optional != b.optional || a.shape.has_value() != b.shape.has_value()) return false;
  const auto same_dim = [](Dim x, Dim y) { return x == y || (!x.known() && !y.known()); };
  return !a.shape ||
         std::equal(a.shape->begin(), a.shape->end(), b.shape->begin(), b.shape->end(), same_dim);
}

// A value that starts empty is there to grow, and the body may hold steps, in a branch for later
// iterations, that an empty operand would have refused.
void forget_empty_dims(Type& type) {
  if (type.shape) std::replace(type.shape->begin(), type.shape->end(), Dim(0), Dim());
}

}  // namespace

Body infer_iterations(Inference& node, std::vector<Type> inputs, CarriedRange carried) {
  const size_t expected = carried.first_output + std::max(node.outputs().size(), carried.count);
  for (size_t i = 0; i < carried.count; ++i) {
    forget_empty_dims(inputs[carried.first_input + i]);
  }
  // Each round but the last forgets a dim, a rank or a presence, of which there are only so many.
  while (true) {
    Body body = node.infer_body("body", inputs);
    require(body.outputs.size() >= expected, "its body has ", body.outputs.size(),
            " outputs, but must have ", expected);
    bool stable = true;
    for (size_t i = 0; i < carried.count; ++i) {
      Type& type = inputs[carried.first_input + i];
      const Type wider = common_type(type, body.outputs[carried.first_output + i].type());
      stable = stable && same_type(type, wider);
      type = wider;
    }
    if (stable) return body;
  }
}

Type stacked(const Type& step, Dim length, int64_t axis) {
  require(step.container == Container::tensor && !step.optional, "a scan output is ", step,
          ", but must be a tensor");
  return {step.element, insert_axis(step.shape, axis, length)};
}

Carried::Carried(Emitter& code, const Code& initial, Value entering, Value leaving, Value result)
    : entering_(entering), leaving_(leaving), result_(result) {
  if (result_is_variable()) {
    code.declare(result);
    code.assign(result, initial);
    variable_ = peek(result);
  } else {
    variable_ = code.new_variable(entering.name() + "_carried");
    code.line(Code(entering.type()) + " " + variable_ + " = " + initial + ";");
  }
}

bool Carried::result_is_variable() const {
  return result_ && result_.type().optional == entering_.type().optional;
}

void Carried::begin_iteration(Emitter& code) const {
  code.define(entering_, call("std::move", variable_));
}

void Carried::end_iteration(Emitter& code) const { code.line(variable_ + " = " + leaving_ + ";"); }

void Carried::finish(Emitter& code) const {
  if (!result_ || result_is_variable()) return;
  include_kernel("loop.hpp");
  include_kernel("optional_element.hpp");
  code.define(result_, call("optional_element", call("std::move", variable_)));
}

Collector::Collector(Emitter& code, Value result, const Code& count, const char* suffix) {
  if (!result) return;
  variable_ = code.new_variable(result.name() + suffix);
  code.line(templated("ScanOutput", result.element()) + " " +
            (count.empty() ? variable_ : call(variable_, count)) + ";");
}

void Collector::push(Emitter& code, const Code& step) const {
  if (!variable_.empty()) code.line(call(variable_ + ".push", "ctx", step) + ";");
}

Code Collector::stack(const Options& options) const {
  return call(variable_ + ".stack", "ctx", options);
}

Dims shape_without_steps(Value step, const MaybeDims& outside) {
  Dims shape = outside.value_or(Dims());
  for (size_t i = 0; i < shape.size(); ++i) {
    if (!shape[i].constant() && shape[i] != step.dim(static_cast<int64_t>(i))) shape[i] = 0;
  }
  return shape;
}

}  // namespace loop
