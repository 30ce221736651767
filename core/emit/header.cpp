// The generated header, which is the model's interface and its documentation.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/emit/emit.hpp"
#include "core/emit/layout.hpp"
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

std::string print_outputs(const Model& model, const Generated& generated) {
  if (generated.outputs.size() == 1) return "";
  std::string text = "  struct Outputs {\n";
  for (const Port& port : generated.outputs) {
    text += lay_out_comment("    /// ", describe_port(model, port));
    text += fmt::format("    {} {};\n", port.spelled, port.identifier);
  }
  if (generated.outputs.size() > longest_tuple) return text + "  };\n\n";
  std::vector<std::string> members;
  for (const Port& port : generated.outputs) {
    members.push_back("outputs." + port.identifier);
  }
  text += "\n    /// References to the members, in order, for code that treats many alike.\n";
  text += "    friend auto as_tuple(Outputs& outputs) {\n";
  text += lay_out(3, fmt::format("return std::tie({});", fmt::join(members, ", ")));
  return text + "    }\n  };\n\n";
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

std::string print_forward(const Model& model, const Generated& generated) {
  std::string text =
      "  /// Runs the model. Throws std::runtime_error if the inputs do not suit it. Each output "
      "owns its memory.\n";
  for (const Port& port : generated.inputs) {
    text += lay_out_comment(
        "  /// ", fmt::format("@param {} {}", port.identifier, describe_port(model, port)));
  }
  const Port& first = generated.outputs.front();
  const bool alone = generated.outputs.size() == 1;
  if (alone) {
    text += lay_out_comment(
        "  /// ", fmt::format("@return {} {}", first.identifier, describe_port(model, first)));
  }
  return text + lay_out(1, fmt::format("{} {};", alone ? first.spelled : "Outputs",
                                       forward_signature(generated)));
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
  std::string guard = "ONNXCONV_MODELS_" + name;
  std::ranges::transform(guard, guard.begin(), [](char c) { return std::toupper(c); });
  return guard;
}

std::string forward_signature(const Generated& generated, const std::set<std::string>& unused,
                              const std::string& context) {
  std::string text = "forward(Context& " + context;
  for (const Port& port : generated.inputs) {
    text += fmt::format(", {}{} {}", unused.contains(port.identifier) ? "[[maybe_unused]] " : "",
                        port.spelled, port.identifier);
  }
  return text + ") const";
}

std::string print_header(const Model& model, const Generated& generated, const Options& options,
                         const std::set<const Plugin*>& plugins) {
  const auto is_tensor = [](const Port& port) { return port.type.is_tensor(); };
  const bool only_tensors = std::ranges::all_of(generated.inputs, is_tensor) &&
                            std::ranges::all_of(generated.outputs, is_tensor);
  const std::string guard = include_guard(generated.name + "_hpp");
  return fmt::format(
      R"(// {generated_by}. The weights are in {name}.safetensors.
{plugins}#ifndef {guard}
#define {guard}

#include <cstddef>
#include <span>
#include <string>
#include <tuple>

#include "onnxconv/runtime/{runtime}.hpp"
#include "onnxconv/runtime/loading.hpp"
#include "onnxconv/runtime/metadata.hpp"

namespace onnxconv::models {{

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
  Buffer weights_;
}};

}}  // namespace onnxconv::models

#endif
)",
      fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("plugins", print_plugins(plugins)), fmt::arg("guard", guard),
      fmt::arg("runtime", only_tensors ? "context" : "containers"),
      fmt::arg("type", generated.class_name), fmt::arg("outputs", print_outputs(model, generated)),
      fmt::arg("constructors", print_constructors(generated.class_name, options.embed_weights)),
      fmt::arg("forward", print_forward(model, generated)));
}

}  // namespace onnxconv::core
