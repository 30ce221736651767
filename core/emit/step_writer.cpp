#include "core/emit/step_writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/emit/literals.hpp"
#include "core/emit/names.hpp"
#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/ir/printer.hpp"
#include "onnxconv/sdk/stages.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

bool is_needed_after_loading(const Value& value) {
  return value.producer != nullptr && value.producer->at_load_time &&
         (value.output_uses > 0 ||
          std::ranges::any_of(value.uses, [](Value::Use use) { return !use.node->at_load_time; }));
}

// Whether a term reads the only element of a tensor that may have more. Raw text does not say
// which.
bool may_be_no_scalar(const Program& program, const Term& term) {
  if (term.kind == Term::Kind::text) return term.text.find(".item(") != std::string::npos;
  if (term.kind != Term::Kind::item || !term.parts.front()->is_variable()) return false;
  const Value* value = program.variables[term.parts.front()->number].value;
  return value != nullptr && value->type.fixed_size() != 1;
}

// Whether it has weights, and an op that the lowering stages make a layer of where they can.
bool missed_its_layer(const Node& node, const Registry& registry) {
  const auto is_weight = [](const Value* value) {
    if (value == nullptr || !value->type.shape || value->type.shape->size() < 2) return false;
    return value->constant || (value->producer != nullptr && value->producer->at_load_time);
  };
  const auto lowers_it = [&](const Rewrite& rewrite) {
    const int64_t stage = rewrite.functions.stage;
    return node.op == rewrite.functions.op && stage >= sdk::stage::lower_integers &&
           stage <= sdk::stage::lower;
  };
  return (node.traits & OC_ELEMENTWISE) == 0 && !node.op.starts_with("onnxconv::") &&
         std::ranges::any_of(node.inputs, is_weight) &&
         std::ranges::any_of(registry.rewrites(), lowers_it);
}

}  // namespace

Program StepWriter::write_model() {
  if (model_.target != nullptr) program_.device = model_.target->name;
  lines_ = &program_.load;
  write_load_time_nodes(model_.main);
  lines_ = &program_.forward;
  write_inputs();
  write_body(model_.main);
  write_return();
  remove_unused_lines(program_, program_.load);
  remove_unused_lines(program_, program_.forward);
  return std::move(program_);
}

void StepWriter::write_load_time_nodes(const Graph& graph) {
  for (Node* node : graph.nodes) {
    if (node->at_load_time) write_node(*node);
    for (const Graph* body : node->bodies()) {
      write_load_time_nodes(*body);
    }
  }
}

void StepWriter::write_body(Graph& graph) {
  if (graph.owner != nullptr) {
    for (const Value* input : graph.inputs) {
      settle(*input);
    }
    for (const Value* input : model_.main.inputs) {
      if (only_body_of(*input) == &graph) check_ties(*input);
    }
  }
  for (Node* node : graph.nodes) {
    if (!node->at_load_time) write_node(*node);
  }
}

void StepWriter::write_node(Node& node) {
  const oc_op& op = node.implementation->functions;
  nodes_.push_back(&node);
  callee_.clear();
  const size_t blocks = blocks_.size();
  Session session{.model = model_, .node = node, .writer = this};
  try {
    if (node.lowering != nullptr && node.lowering->functions.emit != nullptr) {
      session.plugin = node.lowering->plugin;
      session.call(node.lowering->functions.emit, node.lowering->functions.data);
    } else {
      if (op.emit == nullptr) refuse("its plugin could not work out the result");
      session.call(op.emit, node.config.get());
    }
    if (blocks_.size() != blocks) refuse("its plugin left a block open");
  } catch (const ModelError& error) {
    refuse("{}: {}", describe(node), error.what());
  }
  program_.kernels.merge(session.needed_kernels());
  for (const Value* output : node.outputs) {
    if (output != nullptr) settle(*output);
  }
  if (options_.profile && !node.at_load_time) write_profile_mark(node);
  nodes_.pop_back();
}

void StepWriter::add_line(Line line, const Value* shown, bool is_pure) {
  line.node = nodes_.empty() ? nullptr : nodes_.back();
  line.path = nodes_.empty() ? nullptr : &line.node->path;
  line.shown = shown;
  line.is_glue = is_glue_;
  line.is_pure = is_pure;
  line.may_fail_early = std::exchange(may_fail_early_, false);
  line.visit([&](const Term& term) { line.may_fail_early |= may_be_no_scalar(program_, term); });
  // An atom that waits for its function to work it out needs its symbols, and its proofs before it.
  for (const Mark mark : std::vector(line.marks)) {
    const int atom = program_.variables[mark.variable].atom;
    if (atom < 0 || atoms_.contains(atom)) continue;
    for (const int symbol : model_.dims.symbols_of(atom)) {
      line.marks.push_back({atoms_.at(symbol)});
    }
    for (const size_t proof : program_.proofs_of(atom)) {
      line.marks.push_back({proof});
    }
  }
  lines_->push_back(std::move(line));
}

const Term* StepWriter::call(const std::string& function, Terms arguments) {
  return terms_.call(terms_.text(function), std::move(arguments));
}

// `function<types>(ctx, arguments...)`.
const Term* StepWriter::make_tensor(const char* function, const std::string& types,
                                    Terms arguments) {
  arguments.insert(arguments.begin(), terms_.add({Term::Kind::context}));
  return call(fmt::format("{}<{}>", function, types), std::move(arguments));
}

void StepWriter::write_line(const Term* code, int32_t kind) {
  if (kind == OC_LINE_CLOSES || kind == OC_LINE_CLOSES_AND_OPENS) {
    if (blocks_.size() == 1) refuse("its plugin closed a block that it had not opened");
    for (const int atom : blocks_.back()) {
      atoms_.erase(atom);
    }
    blocks_.pop_back();
  }
  if (kind != OC_LINE && kind != OC_LINE_CLOSES) blocks_.emplace_back();
  add_line(Line(code, {}, Line::Form::raw));
  lines_->back().kind = kind;
}

const Term* StepWriter::new_variable(const std::string& name) {
  return terms_.variable(program_.add({Kind::helper, name}));
}

std::string StepWriter::add_shader(std::string_view name, std::string_view text) {
  std::vector<Shader>& shaders = program_.shaders;
  auto found = std::ranges::find(shaders, text, &Shader::text);
  if (found == shaders.end()) {
    found = shaders.insert(found, {shader_names_.take(name), std::string(text)});
  }
  return std::string(shader_scope) + found->name;
}

// An output that was folded or rewritten is no longer this node's to define.
bool StepWriter::may_define(const Value* value) const {
  if (value == nullptr || value->has_contents() || variables_.contains(value)) return false;
  return value->producer != nullptr ? value->producer == nodes_.back()
                                    : value->graph->owner == nodes_.back();
}

size_t StepWriter::new_value_variable(const Value& value, Kind kind) {
  return variables_[&value] = program_.add(
             {.kind = kind, .value = &value, .node = value.producer, .callee = callee_});
}

void StepWriter::define(const std::vector<Value*>& values, const Term* code) {
  callee_ = code != nullptr && is_identifier(code->callee()) ? code->callee() : "";
  if (values.size() != 1) return define_tuple(values, code);
  if (!may_define(values.front())) return;
  const Value& value = *values.front();
  const bool is_member = is_needed_after_loading(value);
  const size_t result = new_value_variable(value, is_member ? Kind::derived : Kind::value);
  if (code != nullptr || !is_member) add_line(Line(code, {result}), &value, !is_member);
}

void StepWriter::define_tuple(const std::vector<Value*>& values, const Term* code) {
  if (values.empty() || code == nullptr) refuse("its plugin unpacked nothing");
  std::vector<size_t> locals;
  std::vector<const Value*> defined;
  for (const Value* value : values) {
    const bool wanted = may_define(value);
    if (wanted) defined.push_back(value);
    locals.push_back(wanted ? new_value_variable(*value, Kind::value)
                            : program_.add({Kind::helper, "unused"}));
  }
  add_line(Line(code, locals), defined.empty() ? nullptr : defined.front(), true);
  for (const Value* value : defined) {
    if (!is_needed_after_loading(*value)) continue;
    const Term* local = operand(*value, true);
    add_line(Line(local, {new_value_variable(*value, Kind::derived)}));
  }
}

// A config may hold a value that its node now reads a copy of.
const Value* StepWriter::as_read(const Value* value) const {
  if (program_.device.empty() || nodes_.empty()) return value;
  const Node& node = *nodes_.back();
  const auto gives_it = [&](const Graph* body) {
    return std::ranges::count(body->outputs(), value) > 0;
  };
  if (std::ranges::count(node.inputs, value) > 0 || std::ranges::any_of(node.bodies(), gives_it)) {
    return value;
  }
  const auto copy = std::ranges::find_if(
      node.inputs, [&](const Value* input) { return input != nullptr && input->copy_of == value; });
  return copy != node.inputs.end() ? *copy : value;
}

const Term* StepWriter::operand(const Value& given, bool movable) {
  const Value& value = *as_read(&given);
  if (value.type.device.empty() && (value.symbolic || is_literal(value))) {
    const std::string elements =
        value.symbolic ? symbolic_elements(value) : literal_elements(value);
    const std::string element(element_type(value.type.element).spelled);
    const std::vector<Dim> shape = value.type.shape.value_or(std::vector<Dim>());
    if (value.type.shape && shape.empty()) {
      return make_tensor("scalar", element, {terms_.read(elements)});
    }
    return make_tensor("tensor", element, {dims(shape), terms_.read("{" + elements + "}")});
  }
  if (value.constant) return weight(value);
  const auto found = variables_.find(&value);
  if (found == variables_.end()) refuse("a plugin used {} before defining it", quote(value.name));
  return terms_.variable(found->second, movable && !program_.variables[found->second].is_member());
}

const Term* StepWriter::weight(const Value& value) {
  const std::vector<Dim> shape = value.type.shape.value_or(std::vector<Dim>());
  const auto [entry, is_new] =
      weights_.try_emplace({value.constant.get(), value.type.element, shape, value.type.device}, 0);
  if (is_new) {
    entry->second = program_.add(
        {.kind = Kind::weight, .value = &value, .node = nodes_.empty() ? nullptr : nodes_.back()});
  }
  const Term* member = terms_.variable(entry->second);
  const ElementType& type = element_type(value.type.element);
  if (!type.shares_bytes()) return member;
  return make_tensor("unpack", fmt::format("{}, {}", type.spelled, type.bits),
                     {member, dims(shape)});
}

void StepWriter::write_profile_mark(Node& node) {
  DimTable& table = model_.dims;
  Dim bytes = Dim::of(0);
  for (const auto* values : {&node.inputs, &node.outputs}) {
    for (const Value* value : *values) {
      if (value == nullptr || !value->type.is_tensor() || value->replacement != nullptr) continue;
      Dim size = Dim::of(element_type(value->type.element).bits / 8);
      for (const Dim axis : value->type.shape.value_or(std::vector<Dim>(1))) {
        size = table.apply(OC_MULTIPLY, size, axis);
      }
      bytes = table.apply(OC_ADD, bytes, size);
    }
  }
  // The steps of a body have marks of their own, which leave the node only its bookkeeping.
  if (!node.bodies().empty()) bytes = Dim::of(0);
  Dim flops;
  if (const auto count = node.implementation->functions.flops) {
    Session session{.model = model_, .node = node};
    flops = from_raw(session.call(count, node.config.get()));
  }
  const auto number = [&](Dim amount) {
    return amount.known() ? call("static_cast<double>", {terms_.read(dim(amount))})
                          : terms_.text("0");
  };
  std::string name = node.path.empty() ? fmt::format("{} {}", ++steps_, node.name)
                                       : fmt::format("{} {}", ++steps_, fmt::join(node.path, "/"));
  for (auto owner = nodes_.rbegin() + 1; owner != nodes_.rend(); ++owner) {
    name += fmt::format("{}in {}", name.ends_with(' ') ? "" : " ", (*owner)->op);
  }
  std::string kind = callee_.empty() || !node.bodies().empty() ? node.op : callee_;
  if (missed_its_layer(node, registry_)) kind += " (general)";
  const auto string = [&](const std::string& text) {
    return terms_.add({Term::Kind::string, string_literal(text)});
  };
  Terms arguments{string(name), string(kind), number(flops), number(bytes)};
  if (!program_.device.empty()) {
    arguments.insert(arguments.begin(),
                     terms_.join({terms_.add({Term::Kind::steps}), terms_.text(".device()")}));
  }
  add_line(Line(call("profile_step", std::move(arguments))));
}

}  // namespace onnxconv::core
