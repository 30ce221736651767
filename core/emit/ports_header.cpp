// NAME_ports.hpp, which keeps out of NAME.cpp all that grows with the number of inputs and outputs.
#include <fmt/ranges.h>

#include "core/emit/emit.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/emit/names.hpp"
#include "core/emit/ports.hpp"

namespace onnxconv::core {
namespace {

// One slot for each field of a holder's layers, or of the holder itself.
std::vector<const Slot*> fields_of(const Ports& ports, bool is_state, bool of_layers) {
  std::vector<const Slot*> fields;
  std::set<std::string> seen;
  for (const Slot& slot : ports.slots()) {
    const bool belongs = ports.is_state(&slot) == is_state && slot.layer.has_value() == of_layers;
    if (belongs && seen.insert(slot.field).second) fields.push_back(&slot);
  }
  return fields;
}

std::string print_keep_state(const Ports& ports, const Entry& entry) {
  std::string text = fmt::format("void keep_state({}& ctx, State& state) {{\n", entry.context);
  for (const Slot* slot : fields_of(ports, true, false)) {
    text += fmt::format("  keep_member(ctx, state.{});\n", slot->field);
  }
  if (ports.holders().front().layers > 0) {
    text += "  for (State::Layer& layer : state.layers) {\n";
    for (const Slot* slot : fields_of(ports, true, true)) {
      text += fmt::format("    keep_member(ctx, layer.{});\n", slot->field);
    }
    text += "  }\n";
  }
  return text + "  state.is_interrupted = false;\n}\n\n";
}

// The statements that move the outputs out of `ports`.
Words hand_overs(const Ports& ports, const Generated& generated) {
  const bool is_alone = plain_ports(generated.outputs).size() == 1;
  Words statements;
  for (size_t i = 0; const Port& port : generated.outputs) {
    const Slot* slot = ports.of_output(i++);
    if (ports.is_state(slot)) continue;
    const std::string target = is_alone ? "outputs" : "outputs." + port.identifier;
    statements.push_back(lay_out(
        1, port.type.is_tensor()
               ? fmt::format("hand_over(ctx, ports.{}, {});", slot->path(), target)
               : fmt::format("{} = detach(ctx, std::move(ports.{}));", target, slot->path())));
  }
  return statements;
}

// Moves them into functions if there are very many, which a compiler takes in less time.
std::string split_off(Words& statements, const Generated& generated) {
  constexpr size_t most_statements = 200;
  if (statements.size() <= most_statements) return "";
  const Entry entry = main_entry(generated);
  std::string functions;
  Words calls;
  for (std::span rest(statements); !rest.empty();) {
    const std::span some = rest.first(std::min(rest.size(), most_statements));
    functions += fmt::format(
        "[[gnu::noinline]] void hand_over{}({}& ctx, Ports& ports, {}& outputs) {{\n{}}}\n\n",
        calls.size(), entry.context, result_type(generated, true, entry), fmt::join(some, ""));
    calls.push_back(
        fmt::format("  {}::hand_over{}(ctx, ports, outputs);\n", generated.scope, calls.size()));
    rest = rest.subspan(some.size());
  }
  statements = std::move(calls);
  return functions;
}

std::string print_adapter(const Model& model, const Ports& ports, const Generated& generated,
                          const Words& ending) {
  const Entry entry = main_entry(generated);
  std::string text =
      lay_out(0, fmt::format("{} {}::{} {{", result_type(generated, true, entry),
                             generated.class_name, forward_signature(generated, entry)));
  text += "  Ports ports;\n";
  std::string arguments = ports.has_state() ? "state, ports" : "ports";
  for (size_t i = 0; const Port& port : generated.inputs) {
    const Slot* slot = ports.of_input(*model.main.inputs[i++]);
    if (slot == nullptr) arguments += fmt::format(", std::move({})", port.identifier);
    if (slot != nullptr && !ports.is_state(slot)) {
      text += lay_out(1, fmt::format("ports.{} = std::move({});", slot->path(), port.identifier));
    }
  }
  text += lay_out(1, fmt::format("run_model(ctx, {}, {});", print_weights(generated), arguments));
  if (ending.empty()) return text + "}\n\n";
  return fmt::format("{}  {} outputs;\n{}  return outputs;\n}}\n\n", text,
                     result_type(generated, false, entry), fmt::join(ending, ""));
}

constexpr std::string_view file_text =
    R"(// {generated_by}. How the inputs and outputs of {name}.cpp are checked, and reach its steps.
#include "onnxconv/runtime/{ports}"

namespace {scope} {{
namespace {{

{definitions}}}  // namespace

{adapter}}}  // namespace {scope}
)";

}  // namespace

std::string print_holder(const Ports& ports, const Holder& holder, size_t depth,
                         const std::function<std::string(const Slot&)>& describe) {
  const auto print_fields = [&](bool of_layers) {
    const std::string indent(2 * (depth + (of_layers ? 2 : 1)), ' ');
    std::vector<std::string> fields;
    for (const Slot* slot : fields_of(ports, holder.is_state, of_layers)) {
      fields.push_back((describe ? lay_out_comment(indent + "/// ", describe(*slot)) : "") +
                       fmt::format("{}{} {};\n", indent, spell_type(slot->type), slot->field));
    }
    return fields;
  };
  std::string head = lay_out_struct(depth, holder.type(), print_fields(false));
  if (holder.layers == 0) return head;
  return head + lay_out_struct(depth + 1, "Layer", print_fields(true)) + lay_out(depth + 1, "};") +
         "\n" + lay_out(depth + 1, fmt::format("std::array<Layer, {}> layers;", holder.layers));
}

std::string print_ports_header(const Model& model, const Ports& ports, const Generated& generated,
                               const std::string& glue, const std::string& inner_head) {
  std::string definitions;
  if (ports.has_state())
    definitions += fmt::format("using State = {}::State;\n\n{}", generated.class_name,
                               print_keep_state(ports, main_entry(generated)));
  if (ports.has_adapter())
    definitions += fmt::format("{}}};\n\n", print_holder(ports, ports.holders().back(), 0));
  definitions += glue;
  Words ending;
  if (ports.has_adapter()) {
    ending = hand_overs(ports, generated);
    definitions += split_off(ending, generated) + lay_out(0, inner_head + ";") + "\n";
  }
  return fmt::format(
      file_text, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("ports", runtime_file(generated.device, "ports")),
      fmt::arg("scope", generated.scope), fmt::arg("definitions", definitions),
      fmt::arg("adapter",
               ports.has_adapter() ? print_adapter(model, ports, generated, ending) : ""));
}

}  // namespace onnxconv::core
