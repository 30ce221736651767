#include "core/emit/step_writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/emit/literals.hpp"
#include "core/emit/names.hpp"
#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

std::string definition(size_t variable) { return Mark{variable, Mark::Use::defines}.text(); }

bool is_needed_after_loading(const Value& value) {
  return value.producer != nullptr && value.producer->at_load_time &&
         (value.output_uses > 0 ||
          std::ranges::any_of(value.uses, [](Value::Use use) { return !use.node->at_load_time; }));
}

std::string leading_call(std::string_view expression) {
  const std::string_view name = expression.substr(0, expression.find_first_of("(<"));
  return is_identifier(name) ? std::string(name) : "";
}

}  // namespace

Program StepWriter::write_model() {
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
    if (op.emit == nullptr) refuse("its plugin could not work out the result");
    session.call(op.emit, node.config.get());
    if (blocks_.size() != blocks) refuse("its plugin left a block open");
  } catch (const ModelError& error) {
    refuse("{}: {}", describe(node), error.what());
  }
  program_.kernels.merge(session.needed_kernels());
  for (const Value* output : node.outputs) {
    if (output != nullptr) settle(*output);
  }
  if (options_.profile && nodes_.size() == 1 && !node.at_load_time) write_profile_mark(node);
  nodes_.pop_back();
}

void StepWriter::add_line(std::string text, const Value* shown, bool is_pure) {
  const auto may_be_no_scalar = [&](Mark mark) {
    const Value* value = program_.variables[mark.variable].value;
    return value != nullptr && value->type.fixed_size() != 1 &&
           text.find(mark.text() + ".item()") != std::string::npos;
  };
  const bool may_fail_early = std::exchange(may_fail_early_, false) ||
                              (text.find(".item()") != std::string::npos &&
                               std::ranges::any_of(find_marks(text), may_be_no_scalar));
  lines_->push_back({std::move(text), OC_LINE, nodes_.empty() ? nullptr : nodes_.back(), shown,
                     is_pure, may_fail_early});
}

void StepWriter::write_line(std::string code, int32_t kind) {
  if (kind == OC_LINE_CLOSES || kind == OC_LINE_CLOSES_AND_OPENS) {
    if (blocks_.size() == 1) refuse("its plugin closed a block that it had not opened");
    for (const int atom : blocks_.back()) {
      atoms_.erase(atom);
    }
    blocks_.pop_back();
  }
  if (kind != OC_LINE && kind != OC_LINE_CLOSES) blocks_.emplace_back();
  add_line(std::move(code));
  lines_->back().kind = kind;
}

std::string StepWriter::new_variable(const std::string& name) {
  return Mark{program_.add({Kind::helper, {name}})}.text();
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

void StepWriter::define(const std::vector<Value*>& values, std::string_view expression) {
  callee_ = leading_call(expression);
  if (values.size() != 1) return define_tuple(values, expression);
  if (!may_define(values.front())) return;
  const Value& value = *values.front();
  if (is_needed_after_loading(value)) {
    const std::string member = definition(new_value_variable(value, Kind::derived));
    if (!expression.empty()) add_line(fmt::format("{} = {};", member, expression), &value);
    return;
  }
  const std::string local = definition(new_value_variable(value, Kind::value));
  add_line(expression.empty() ? fmt::format("{} {};", spell_type(value.type), local)
                              : fmt::format("auto {} = {};", local, expression),
           &value, true);
}

void StepWriter::define_tuple(const std::vector<Value*>& values, std::string_view expression) {
  std::vector<std::string> locals;
  std::vector<const Value*> defined;
  for (const Value* value : values) {
    const bool wanted = may_define(value);
    if (wanted) defined.push_back(value);
    locals.push_back(definition(wanted ? new_value_variable(*value, Kind::value)
                                       : program_.add({Kind::helper, {"unused"}})));
  }
  add_line(fmt::format("auto [{}] = {};", fmt::join(locals, ", "), expression),
           defined.empty() ? nullptr : defined.front(), true);
  for (const Value* value : defined) {
    if (!is_needed_after_loading(*value)) continue;
    const std::string local = operand(*value, true);
    add_line(fmt::format("{} = {};", definition(new_value_variable(*value, Kind::derived)), local));
  }
}

std::string StepWriter::operand(const Value& value, bool movable) {
  if (value.symbolic || is_literal(value)) {
    const std::string elements =
        value.symbolic ? symbolic_elements(value) : literal_elements(value);
    const std::string_view element = element_type(value.type.element).spelled;
    if (value.type.shape == std::vector<Dim>()) {
      return fmt::format("scalar<{}>(ctx, {})", element, elements);
    }
    return fmt::format("tensor<{}>(ctx, {}, {{{}}})", element,
                       dims(value.type.shape.value_or(std::vector<Dim>())), elements);
  }
  if (value.constant) return weight(value);
  const auto found = variables_.find(&value);
  if (found == variables_.end()) refuse("a plugin used {} before defining it", quote(value.name));
  const bool moves = movable && program_.variables[found->second].is_local();
  return Mark{found->second, moves ? Mark::Use::may_move : Mark::Use::reads}.text();
}

std::string StepWriter::weight(const Value& value) {
  const std::vector<Dim> shape = value.type.shape.value_or(std::vector<Dim>());
  const auto [entry, is_new] =
      weights_.try_emplace({value.constant.get(), value.type.element, shape}, 0);
  if (is_new) {
    entry->second = program_.add(
        {.kind = Kind::weight, .value = &value, .node = nodes_.empty() ? nullptr : nodes_.back()});
  }
  std::string member = Mark{entry->second}.text();
  const ElementType& type = element_type(value.type.element);
  if (type.bits == 0 || type.bits >= 8) return member;
  return fmt::format("unpack<{}, {}>(ctx, {}, {})", type.spelled, type.bits, member, dims(shape));
}

void StepWriter::write_return() {
  std::vector<std::string> results;
  for (const Value* output : model_.main.outputs()) {
    const std::string value = operand(*output, true);
    results.push_back(output->type.is_tensor() ? fmt::format("ctx.own({})", value)
                                               : fmt::format("detach(ctx, {})", value));
  }
  add_line(results.size() == 1 ? fmt::format("return {};", results.front())
                               : fmt::format("return {{{}}};", fmt::join(results, ", ")));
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
  Dim flops;
  if (const auto count = node.implementation->functions.flops) {
    Session session{.model = model_, .node = node};
    flops = from_raw(session.call(count, node.config.get()));
  }
  const auto number = [&](Dim amount) {
    return amount.known() ? fmt::format("static_cast<double>({})", dim(amount)) : "0";
  };
  const std::string name = node.path.empty()
                               ? fmt::format("{} {}", ++steps_, node.name)
                               : fmt::format("{} {}", ++steps_, fmt::join(node.path, "/"));
  const std::string kind = callee_.empty() || !node.bodies().empty() ? node.op : callee_;
  add_line(fmt::format("profile_step({}, {}, {}, {});", string_literal(name), string_literal(kind),
                       number(flops), number(bytes)));
}

}  // namespace onnxconv::core
