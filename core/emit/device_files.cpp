#include "core/emit/device_files.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "core/emit/emit.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/identifiers.hpp"

namespace onnxconv::core {
namespace {

constexpr std::string_view declarations =
    R"(  /// Uploads the weights file to the device, and needs it no longer. Throws if the file is damaged.
  {type}({device}::Device device, const std::string& weights_path,
  {indent}onnxconv::Loading loading = onnxconv::Loading::copy);
  /// The same for the bytes of that file, which must start at a multiple of 64.
  {type}({device}::Device device, std::span<const std::byte> weights);
  /// These two use the preferred device, and throw if there is none.
  explicit {type}(const std::string& weights_path,
  {indent}         onnxconv::Loading loading = onnxconv::Loading::copy);
  explicit {type}(std::span<const std::byte> weights);
)";

constexpr std::string_view for_embedded = R"(  /// These two use the embedded weights.
  {type}() : {type}(embedded_weights()) {{}}
  explicit {type}({device}::Device device) : {type}(std::move(device), embedded_weights()) {{}}
  /// The bytes of the weights file, which are part of the library.
  static std::span<const std::byte> embedded_weights();
)";

constexpr std::string_view definitions =
    R"({type}::{type}({device}::Device device, const std::string& weights_path, onnxconv::Loading loading)
    : device_(std::move(device)),
      weights_(load_weights(device_, WeightFile(weights_path, loading, weight_layout.signature), weight_layout)) {{}}

{type}::{type}({device}::Device device, std::span<const std::byte> weights)
    : device_(std::move(device)),
      weights_(load_weights(device_, WeightFile(weights, weight_layout.signature), weight_layout)) {{}}

{type}::{type}(const std::string& weights_path, onnxconv::Loading loading)
    : {type}({device}::Device::preferred(), weights_path, loading) {{}}

{type}::{type}(std::span<const std::byte> weights) : {type}({device}::Device::preferred(), weights) {{}}

// They are in memory since the model was loaded.
void {type}::touch_weights() const {{}}
)";

constexpr std::string_view calls_file =
    R"(// {generated_by}. Each `forward` records the steps of {name}.cpp, and submits them once.
#include "onnxconv/runtime/{device}_call.hpp"

namespace {scope} {{

{for_host}
{for_device}
}}  // namespace {scope}
)";

constexpr std::string_view shaders_file =
    R"(// {generated_by}. The shaders that were made for {name}.cpp. Their texts have the hash {hash}.

namespace {scope} {{
namespace {{
namespace shaders {{

{definitions}}}  // namespace shaders
}}  // namespace
}}  // namespace {scope}
)";

std::string fill_in(std::string_view text, const Generated& generated) {
  return fmt::format(fmt::runtime(text), fmt::arg("type", generated.class_name),
                     fmt::arg("device", generated.device),
                     fmt::arg("indent", std::string(generated.class_name.size() + 1, ' ')));
}

// `shown` has the ports as the caller sees them.
std::string print_call(const Generated& placed, const Generated& shown, const Entry& entry) {
  Identifiers scope;
  std::string arguments = placed.has_state() ? ", state" : "";
  for (const Port& port : placed.inputs) {
    scope.reserve(port.identifier);
  }
  const std::string call = scope.take("call");
  const std::string results = scope.take("results");
  const std::string outputs = scope.take("outputs");
  const bool copies = &placed != &shown;
  for (const Port& port : plain_ports(placed.inputs)) {
    arguments += copies && !port.type.device.empty()
                     ? fmt::format(", {}->upload_later({})", call, port.identifier)
                     : fmt::format(", std::move({})", port.identifier);
  }
  std::string text = lay_out(0, fmt::format("{} {}::{} {{", result_type(shown, true, entry),
                                            shown.class_name, forward_signature(shown, entry)));
  text += lay_out(1, fmt::format("{}::Call {}(this->device_, ctx);", placed.device, call));
  const std::vector<Port> ports = plain_ports(placed.outputs);
  text += lay_out(1, fmt::format("{}this->record({}{});",
                                 ports.empty() ? "" : "auto " + results + " = ", call, arguments));
  const bool converts = copies && !ports.empty();
  if (converts) text += lay_out(1, fmt::format("{} {};", result_type(shown, false), outputs));
  for (const Port& port : converts ? ports : std::vector<Port>()) {
    const std::string field = ports.size() > 1 ? "." + port.identifier : "";
    text +=
        lay_out(1, fmt::format("{}{} = {}({}{});", outputs, field,
                               port.type.device.empty() ? "std::move" : call + "->download_later",
                               results, field));
  }
  text += lay_out(1, fmt::format("{}.finish({});", call, placed.has_state() ? "state" : ""));
  if (!ports.empty()) text += lay_out(1, fmt::format("return {};", converts ? outputs : results));
  return text + "}\n";
}

}  // namespace

Generated with_host_ports(Generated generated) {
  for (auto* ports : {&generated.inputs, &generated.outputs}) {
    for (Port& port : *ports) {
      if (!port.member.empty() || port.type.device.empty()) continue;
      boost::erase_first(port.spelled, prefix_for(port.type.device));
      port.type.device.clear();
    }
  }
  return generated;
}

std::string declare_device_constructors(const Generated& generated, bool embedded) {
  return fill_in(declarations, generated) + (embedded ? fill_in(for_embedded, generated) : "") +
         fill_in("\n  const {device}::Device& device() const {{ return device_; }}\n", generated);
}

std::string define_device_constructors(const Generated& generated) {
  return fill_in(definitions, generated);
}

std::string print_calls(const Generated& generated) {
  return fmt::format(
      calls_file, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("device", generated.device), fmt::arg("scope", generated.scope),
      fmt::arg("for_host", print_call(generated, with_host_ports(generated), {})),
      fmt::arg("for_device", print_call(generated, generated, device_entry(generated, "forward"))));
}

std::string add_shader_files(Generated& generated, const Program& program,
                             const oc_target& target) {
  if (program.shaders.empty()) return "";
  std::string texts;
  std::string all;
  for (const Shader& shader : program.shaders) {
    const std::string file =
        fmt::format("{}_{}{}", generated.name, shader.name, target.shader_suffix);
    generated.companions[file] = fmt::format("// {}.\n{}", generated_by, shader.text);
    std::string definition = target.shader_definition;
    boost::replace_all(definition, "{name}", shader.name);
    boost::replace_all(definition, "{file}", file);
    all += definition + "\n";
    texts += shader.text;
  }
  generated.companions[generated.name + "_shaders.hpp"] = fmt::format(
      shaders_file, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("scope", generated.scope), fmt::arg("hash", fingerprint_of(texts).substr(0, 16)),
      fmt::arg("definitions", all));
  return texts;
}

}  // namespace onnxconv::core
