// NAME_ports.hpp, which keeps out of NAME.cpp all that grows with the number of inputs and outputs.
#include <fmt/ranges.h>

#include "core/emit/emit.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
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

std::string print_keep_state(const Ports& ports) {
  std::string text = "void keep_state(Context& ctx, State& state) {\n";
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

std::string print_adapter(const Model& model, const Ports& ports, const Generated& generated) {
  std::string text = lay_out(0, fmt::format("{} {}::{} {{", result_type(generated, true),
                                            generated.class_name, forward_signature(generated)));
  text += "  Ports ports;\n";
  std::string arguments = ports.has_state() ? "state, ports" : "ports";
  for (size_t i = 0; const Port& port : generated.inputs) {
    const Slot* slot = ports.of_input(*model.main.inputs[i++]);
    if (slot == nullptr) arguments += fmt::format(", std::move({})", port.identifier);
    if (slot != nullptr && !ports.is_state(slot)) {
      text += lay_out(1, fmt::format("ports.{} = std::move({});", slot->path(), port.identifier));
    }
  }
  text += lay_out(
      1,
      fmt::format("run_model(ctx, *static_cast<const Weights*>(weights_.data()), {});", arguments));
  const size_t count = plain_ports(generated.outputs).size();
  if (count == 0) return text + "}\n\n";
  text += fmt::format("  {} outputs;\n", result_type(generated, false));
  for (size_t i = 0; const Port& port : generated.outputs) {
    const Slot* slot = ports.of_output(i++);
    if (ports.is_state(slot)) continue;
    const std::string target = count == 1 ? "outputs" : "outputs." + port.identifier;
    text += lay_out(
        1, port.type.is_tensor()
               ? fmt::format("hand_over(ctx, ports.{}, {});", slot->path(), target)
               : fmt::format("{} = detach(ctx, std::move(ports.{}));", target, slot->path()));
  }
  return text + "  return outputs;\n}\n\n";
}

constexpr std::string_view file_text =
    R"(// {generated_by}. How the inputs and outputs of {name}.cpp are checked, and reach its steps.
#include "onnxconv/runtime/ports.hpp"

namespace onnxconv::models {{
namespace {{

{definitions}}}  // namespace

{adapter}}}  // namespace onnxconv::models
)";

}  // namespace

std::string print_holder(const Ports& ports, const Holder& holder, size_t depth,
                         const std::function<std::string(const Slot&)>& describe) {
  const auto print_fields = [&](bool of_layers) {
    const std::string indent(2 * (depth + (of_layers ? 1 : 0)), ' ');
    std::string text;
    for (const Slot* slot : fields_of(ports, holder.is_state, of_layers)) {
      if (describe) text += lay_out_comment(indent + "/// ", describe(*slot));
      text += fmt::format("{}{} {};\n", indent, spell_type(slot->type), slot->field);
    }
    return text;
  };
  if (holder.layers == 0) return print_fields(false);
  return lay_out(depth, "struct Layer {") + print_fields(true) + lay_out(depth, "};") + "\n" +
         lay_out(depth, fmt::format("std::array<Layer, {}> layers;", holder.layers)) +
         print_fields(false);
}

std::string print_ports_header(const Model& model, const Ports& ports, const Generated& generated,
                               const std::string& glue, const std::string& inner_head) {
  std::string definitions;
  if (ports.has_state())
    definitions += fmt::format("using State = {}::State;\n\n{}", generated.class_name,
                               print_keep_state(ports));
  if (ports.has_adapter())
    definitions +=
        fmt::format("struct Ports {{\n{}}};\n\n", print_holder(ports, ports.holders().back(), 1));
  definitions += glue;
  if (ports.has_adapter()) definitions += lay_out(0, inner_head + ";") + "\n";
  return fmt::format(
      file_text, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("definitions", definitions),
      fmt::arg("adapter", ports.has_adapter() ? print_adapter(model, ports, generated) : ""));
}

}  // namespace onnxconv::core
