// The generated header, which is the model's interface and its documentation.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/emit/device_files.hpp"
#include "core/emit/emit.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/ir/dim_printer.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

constexpr size_t widest_dim = 40;
// Compilers give up on a std::tuple of many hundred elements.
constexpr size_t longest_tuple = 400;

std::string describe_port(const Model& model, const Port& port) {
  Type type = port.type;
  if (type.shape) {
    for (Dim& dim : *type.shape) {
      dim = print_dim(model.dims, dim).size() > widest_dim ? Dim() : model.dims.if_named(dim);
    }
  }
  const std::string text = print_type(model.dims, type);
  return port.name == port.identifier ? text
                                      : fmt::format("{}, {} in the model", text, quote(port.name));
}

std::string print_outputs(const Model& model, const Generated& generated, const Entry& entry = {}) {
  const std::vector<Port> outputs = plain_ports(generated.outputs);
  if (outputs.size() < 2) return "";
  std::vector<std::string> fields;
  std::vector<std::string> members;
  for (const Port& port : outputs) {
    fields.push_back(lay_out_comment("    /// ", describe_port(model, port)) +
                     fmt::format("    {} {};\n", port.spelled, port.identifier));
    members.push_back("outputs." + port.identifier);
  }
  std::string text = lay_out_struct(1, entry.outputs, fields);
  if (outputs.size() > longest_tuple) return text + "  };\n\n";
  text += "\n    /// References to the members, in order, for code that treats many alike.\n";
  text += fmt::format("    friend auto as_tuple({}& outputs) {{\n", entry.outputs);
  text += lay_out(3, fmt::format("return std::tie({});", fmt::join(members, ", ")));
  return text + "    }\n  };\n\n";
}

std::string print_state(const Model& model, const Ports& ports) {
  if (!ports.has_state()) return "";
  const auto describe = [&](const Slot& slot) {
    const std::string& output = model.output_names[model.state_outputs.at(slot.input)];
    return fmt::format("{}, from {} to {}{}. It starts as zeros of {}.",
                       print_type(model.dims, slot.type), quote(output), quote(slot.input->name),
                       slot.layer ? " and so on" : "", print_dims(model.dims, slot.start));
  };
  return fmt::format(
      R"(  /// What one call hands to the next. A copy is cheap, and goes on by itself.
{}    /// Whether a call failed in the midst of its steps. `forward` then refuses this state.
    bool is_interrupted = false;

    /// Starts anew.
    void reset() {{ *this = {{}}; }}
  }};

)",
      print_holder(ports, ports.holders().front(), 1, describe));
}

std::string print_constructors(const std::string& type, bool embedded) {
  const std::string from_embedded = fmt::format(
      "  /// Uses the embedded weights.\n  {0}() : {0}(embedded_weights()) {{}}\n", type);
  const std::string embedded_weights =
      "  /// The bytes of the weights file, which are part of the library.\n"
      "  static std::span<const std::byte> embedded_weights();\n";
  return fmt::format(R"(#if !defined(ONNXCONV_BARE)
{1}  /// Reads the weights file into memory of the model's own, or maps it. Throws if it is damaged.
  explicit {0}(const std::string& weights_path,
  {3}onnxconv::Loading loading = onnxconv::Loading::copy);
  /// Borrows the bytes of the weights file, which must start at a multiple of 64 and outlive the model.
  explicit {0}(std::span<const std::byte> weights);
#endif
  /// Borrows such bytes, and takes whatever else the model needs from the memory of `ctx`.
  {0}(Context& ctx, std::span<const std::byte> weights);
{2})",
                     type, embedded ? from_embedded : "", embedded ? embedded_weights : "",
                     std::string(std::string_view("explicit (").size() + type.size(), ' '));
}

std::string describe_forward(const Model& model, const Generated& generated) {
  std::string text =
      "  /// Runs the model. Throws std::runtime_error if the inputs do not suit it. Each output "
      "owns its memory.\n";
  if (generated.has_state()) text += "  /// @param state is updated in place.\n";
  for (const Port& port : plain_ports(generated.inputs)) {
    text += lay_out_comment(
        "  /// ", fmt::format("@param {} {}", port.identifier, describe_port(model, port)));
  }
  if (const std::vector<Port> outputs = plain_ports(generated.outputs); outputs.size() == 1) {
    const Port& only = outputs.front();
    text += lay_out_comment(
        "  /// ", fmt::format("@return {} {}", only.identifier, describe_port(model, only)));
  }
  return text;
}

std::string declare(const Generated& generated, const Entry& entry) {
  return lay_out(1, fmt::format("{} {};", result_type(generated, false, entry),
                                forward_signature(generated, entry)));
}

// The parts of the class that depend on where the model runs.
struct Members {
  std::string includes;
  std::string outputs;
  std::string constructors;
  std::string forward;
  std::string hidden;
};

Members members_for_cpu(const Model& model, const Generated& generated, const Options& options) {
  return {.includes = "",
          .outputs = print_outputs(model, generated),
          .constructors = print_constructors(generated.class_name, options.embed_weights),
          .forward = describe_forward(model, generated) + declare(generated, {}),
          .hidden = "  Buffer weights_;\n"};
}

Members members_for_device(const Model& model, const Generated& generated, const Options& options) {
  const Generated host = with_host_ports(generated);
  const Entry entry = device_entry(generated, "forward");
  return {
      .includes = fmt::format("#include \"onnxconv/runtime/{}_context.hpp\"\n", generated.device),
      .outputs = print_outputs(model, host) + print_outputs(model, generated, entry),
      .constructors = declare_device_constructors(generated, options.embed_weights),
      .forward =
          describe_forward(model, host) + declare(host, {}) +
          "\n  /// The same, without the copies: each tensor lies where the steps have it.\n" +
          declare(generated, entry),
      .hidden = declare(generated, main_entry(generated)) +
                fmt::format("\n  {}::Device device_;\n  std::shared_ptr<const void> weights_;\n",
                            generated.device)};
}

std::string print_plugins(const std::set<const Plugin*>& plugins) {
  std::set<std::string> outside;
  for (const Plugin* plugin : plugins) {
    if (!plugin->built_in) outside.insert(quote(plugin->name));
  }
  if (outside.empty()) return "";
  return lay_out_comment(
      "// ", fmt::format("Plugins from outside onnxconv took part: {}.", fmt::join(outside, ", ")));
}

}  // namespace

std::string include_guard(const std::string& name) {
  std::string guard = "ONNXCONV_" + name;
  std::ranges::transform(guard, guard.begin(), [](char c) { return std::toupper(c); });
  return guard;
}

Entry device_entry(const Generated& generated, std::string name) {
  return {std::move(name), prefix_for(generated.device) + "Context", "DeviceOutputs"};
}

Entry main_entry(const Generated& generated) {
  return generated.device.empty() ? Entry() : device_entry(generated, "record");
}

std::string result_type(const Generated& generated, bool is_outside, const Entry& entry) {
  const std::vector<Port> outputs = plain_ports(generated.outputs);
  if (outputs.size() < 2) return outputs.empty() ? "void" : outputs.front().spelled;
  return is_outside ? generated.class_name + "::" + entry.outputs : entry.outputs;
}

std::string print_parameter(const Port& input, const std::set<std::string>& unused) {
  return fmt::format(", {}{} {}", unused.contains(input.identifier) ? "[[maybe_unused]] " : "",
                     input.spelled, input.identifier);
}

std::string forward_signature(const Generated& generated, const Entry& entry,
                              const std::set<std::string>& unused, const std::string& context) {
  std::string text = fmt::format("{}({}& {}{}", entry.name, entry.context, context,
                                 generated.has_state() ? ", State& state" : "");
  for (const Port& port : plain_ports(generated.inputs)) {
    text += print_parameter(port, unused);
  }
  return text + ") const";
}

std::string print_header(const Model& model, const Ports& ports, const Generated& generated,
                         const Options& options, const std::set<const Plugin*>& plugins) {
  const auto is_tensor = [](const Port& port) { return port.type.is_tensor(); };
  const bool only_tensors = std::ranges::all_of(generated.inputs, is_tensor) &&
                            std::ranges::all_of(generated.outputs, is_tensor);
  const std::string guard = include_guard(generated.scope.substr(generated.scope.rfind(':') + 1) +
                                          "_" + generated.name + "_hpp");
  const std::string alias =
      fmt::format("\nnamespace {0} {{\nusing ::{1}::{2};\n}}  // namespace {0}\n",
                  options.cpp_namespace, generated.scope, generated.class_name);
  const Members members = generated.device.empty() ? members_for_cpu(model, generated, options)
                                                   : members_for_device(model, generated, options);
  return fmt::format(
      R"(// {generated_by}. The weights are in {name}.safetensors.
{plugins}#ifndef {guard}
#define {guard}

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <tuple>

#include "onnxconv/runtime/{runtime}.hpp"
#include "onnxconv/runtime/loading.hpp"
#include "onnxconv/runtime/metadata.hpp"
{includes}
namespace {scope} {{

/// The model with its weights. It never changes, so threads may share it, each with a Context of its own.
class {type} {{
 public:
{outputs}{constructors}
{forward}
  /// Reads mapped or embedded weights into memory now, so that a call does not wait for the disk.
  void touch_weights() const;

  /// The metadata_props of the model's file.
  static onnxconv::Metadata metadata();

 private:
{hidden}}};

}}  // namespace {scope}
{alias}
#endif
)",
      fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("scope", generated.scope), fmt::arg("plugins", print_plugins(plugins)),
      fmt::arg("guard", guard), fmt::arg("alias", options.cpp_namespace.empty() ? "" : alias),
      fmt::arg("runtime", only_tensors ? "context" : "containers"),
      fmt::arg("type", generated.class_name), fmt::arg("includes", members.includes),
      fmt::arg("outputs", print_state(model, ports) + members.outputs),
      fmt::arg("constructors", members.constructors), fmt::arg("forward", members.forward),
      fmt::arg("hidden", members.hidden));
}

}  // namespace onnxconv::core
