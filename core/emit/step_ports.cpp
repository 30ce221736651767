// The part of StepWriter that checks the inputs and hands over the outputs.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/emit/step_writer.hpp"

namespace onnxconv::core {

using Kind = Variable::Kind;

void StepWriter::write_inputs() {
  for (const Holder& holder : ports_.holders()) {
    program_.holders.push_back(
        program_.add({.kind = Kind::holder, .word = holder.name(), .type = holder.type()}));
  }
  for (const Value* input : model_.main.inputs) {
    const Slot* slot = ports_.of_input(*input);
    program_.inputs.push_back(
        new_value_variable(*input, slot != nullptr ? Kind::slot : Kind::value));
    program_.variables.back().slot = slot;
  }
  const auto is_known = [&](Dim size) {
    const std::optional<int> symbol = model_.dims.as_atom(size);
    return !symbol || atoms_.contains(*symbol);
  };
  std::vector<const Value*> later;
  for (const Value* input : model_.main.inputs) {
    if (ports_.of_input(*input) != nullptr || !input->type.is_tensor() || !input->type.shape)
      continue;
    check_rank(*input);
    define_symbols(*input);
    // The body that alone reads it may have been taken into the main graph.
    if (only_body_of(*input) != nullptr) continue;
    std::ranges::all_of(*input->type.shape, is_known) ? check_ties(*input) : later.push_back(input);
  }
  write_slot_inputs();
  for (const Value* input : later) {
    check_ties(*input);
  }
}

const Term* StepWriter::interruption() const {
  return terms_.join({terms_.variable(program_.holders.front()), terms_.text(".is_interrupted")});
}

void StepWriter::write_slot_inputs() {
  std::vector<const Value*> inputs;
  for (const Value* input : model_.main.inputs) {
    if (ports_.of_input(*input) != nullptr && input->type.is_tensor()) inputs.push_back(input);
  }
  const std::span<const Value*> state = std::ranges::stable_partition(
      inputs, [&](const Value* input) { return !model_.state_outputs.contains(input); });
  is_glue_ = true;
  if (ports_.has_state()) add_line(Line(call("check_whole", {interruption()})));
  // The state starts with the sizes of the others, once those are found to agree.
  for (const std::span group : {std::span(inputs).first(inputs.size() - state.size()), state}) {
    for (const Value* input : group) {
      if (model_.state_outputs.contains(input)) start_member(*input);
      check_rank(*input);
    }
    for (const Value* input : group) {
      if (only_body_of(*input) == nullptr) check_ties(*input);
    }
  }
  if (ports_.may_be_interrupted())
    add_line(Line(assignment(terms_, interruption(), terms_.text("true"))));
  is_glue_ = false;
  for (const Value* input : inputs) {
    define_symbols(*input);
  }
}

void StepWriter::check_rank(const Value& input) {
  if (!input.type.shape) return;
  std::vector<Dim> fixed = *input.type.shape;
  std::ranges::replace_if(fixed, std::not_fn(&Dim::is_constant), Dim::of(-1));
  add_line(Line(call("check_input", {name_for_messages(input.name),
                                     member_call(operand(input, false), "shape()"), dims(fixed)})));
}

void StepWriter::start_member(const Value& input) {
  Terms shape;
  for (const Dim size : ports_.of_input(input)->start) {
    shape.push_back(input_size(size));
  }
  add_line(Line(call("zeros_if_absent", {terms_.add({Term::Kind::context}), operand(input, false),
                                         terms_.add({.kind = Term::Kind::list, .parts = shape})})));
}

const Term* StepWriter::input_size(Dim size) {
  const std::optional<int> symbol = model_.dims.as_atom(size);
  const Atom* atom = symbol ? &model_.dims.atom(*symbol) : nullptr;
  if (atom == nullptr || ports_.of_input(*atom->source) == nullptr) return terms_.read(dim(size));
  return member_call(operand(*atom->source, false), fmt::format("dim({})", atom->axis));
}

const Graph* StepWriter::only_body_of(const Value& input) const {
  const auto reader = model_.only_reader.find(&input);
  if (reader == model_.only_reader.end()) return nullptr;
  for (const Node* node : model_.main.nodes) {
    const auto found = std::ranges::find(node->attributes, reader->second, &Attribute::source);
    if (found != node->attributes.end()) return found->body;
  }
  return nullptr;
}

void StepWriter::check_ties(const Value& input) {
  if (!input.type.is_tensor() || !input.type.shape) return;
  for (int axis = 0; const Dim size : *input.type.shape) {
    const std::optional<int> symbol = model_.dims.as_atom(size);
    const int here = axis++;
    if (!symbol) continue;
    const Atom& atom = model_.dims.atom(*symbol);
    if (atom.axis == here && std::ranges::count(input.symbols, *symbol) > 0) continue;
    const Term* found = member_call(operand(input, false), fmt::format("dim({})", here));
    add_line(Line(call("check_symbol", {name_for_messages(atom.name), input_size(size),
                                        name_for_messages(input.name), found})));
    lines_->back().is_glue = ports_.of_input(input) != nullptr;
  }
}

void StepWriter::write_return() {
  const Term* context = terms_.add({Term::Kind::context});
  const std::vector<Value*> outputs = model_.main.outputs();
  std::vector<std::pair<const Slot*, const Term*>> stores;
  Terms results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Term* value = operand(*outputs[i], true);
    if (const Slot* slot = ports_.of_output(i)) {
      stores.emplace_back(slot, value);
      continue;
    }
    // The result is made after the stores, which may overwrite a slot.
    if (ports_.of_input(*outputs[i]) != nullptr) {
      const size_t copy = program_.add({.kind = Kind::value, .value = outputs[i]});
      add_line(Line(value, {copy}));
      value = terms_.variable(copy, true);
    }
    const Type& type = outputs[i]->type;
    results.push_back(type.is_tensor() && type.device.empty()
                          ? terms_.call(terms_.add({Term::Kind::context_member, "own"}), {value})
                          : call(type.is_tensor() ? "own" : "detach", {context, value}));
  }
  for (const auto& [slot, value] : stores) {
    const size_t target = program_.add({.kind = Kind::slot, .slot = slot});
    add_line(Line(assignment(terms_, terms_.variable(target), value)));
  }
  if (ports_.has_state()) {
    add_line(Line(call("keep_state", {context, terms_.variable(program_.holders.front())})));
  }
  if (!results.empty()) add_line(return_line(terms_, results));
}

}  // namespace onnxconv::core
