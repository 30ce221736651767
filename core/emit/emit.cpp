#include "core/emit/emit.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <boost/hash2/sha2.hpp>

#include "core/emit/device_files.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/emit/names.hpp"
#include "core/emit/program_printer.hpp"
#include "core/emit/step_table.hpp"
#include "core/emit/step_writer.hpp"
#include "core/emit/weights_header.hpp"
#include "core/structure/structure.hpp"

namespace onnxconv::core {
namespace {

void add_plugins(const Graph& graph, std::set<const Plugin*>& plugins) {
  for (const Node* node : graph.nodes) {
    plugins.insert(node->implementation->plugin);
    if (node->lowering != nullptr) plugins.insert(node->lowering->plugin);
    for (const Graph* body : node->bodies()) {
      add_plugins(*body, plugins);
    }
  }
}

// The class must not hide a type that the code uses, nor be a macro such as EOF.
std::string class_name(const Ports& ports, const Generated& generated, std::string_view code) {
  Identifiers used;
  used.reserve_identifiers(code);
  used.reserve_identifiers(
      "Buffer Context Map MapSequence Outputs Sequence StepContext Tensor View WeightFile Weights");
  if (!generated.device.empty()) used.reserve("DeviceOutputs");
  for (const Holder& holder : ports.holders()) {
    used.reserve(holder.type());
  }
  for (const auto* all : {&generated.inputs, &generated.outputs}) {
    for (const Port& port : *all) {
      used.reserve_identifiers(port.spelled);
    }
  }
  const std::string wanted = pascal_case(generated.name);
  const bool is_like_macro = wanted.size() > 2 && std::ranges::none_of(wanted, ::islower);
  return used.is_free(wanted) && !is_like_macro ? wanted : wanted + "Model";
}

void add_ports(const Model& model, const Program& program, const ProgramPrinter& printer,
               Generated& generated) {
  const Ports& ports = *program.ports;
  const auto member = [&](const Slot* slot) { return ports.is_state(slot) ? slot->path() : ""; };
  for (const size_t input : program.inputs) {
    const Value& value = *program.variables[input].value;
    generated.inputs.push_back({value.name, printer.names_in(program.functions.back()).at(input),
                                value.type, spell_type(value.type), member(ports.of_input(value))});
  }
  Identifiers fields;
  for (size_t i = 0; const Value* output : model.main.outputs()) {
    const Slot* slot = ports.of_output(i);
    const std::string& name = model.output_names[i++];
    const std::string plain = snake_case(name);
    const bool serves = is_identifier(plain) && Identifiers().is_free(plain);
    const Type& type = output->type;
    generated.outputs.push_back({name, fields.take(serves ? plain : "output_" + plain), type,
                                 type.is_tensor()
                                     ? fmt::format("{}Tensor<{}>", prefix_for(type.device),
                                                   element_type(type.element).spelled)
                                     : spell_type(type),
                                 member(slot), slot != nullptr ? slot->unchanged : ""});
  }
}

// The code stays inside onnxconv, so that it finds the kernels and no name of the user's hides one.
std::string scope_for(const std::string& cpp_namespace) {
  if (cpp_namespace.empty()) return "onnxconv::models";
  return "onnxconv::models::in_" + boost::replace_all_copy(cpp_namespace, "::", "_");
}

constexpr std::string_view source_file =
    R"(// {generated_by}. The comment on a step is the shape of its result.{legend}
#include "{name}.hpp"

#include "{name}_steps.hpp"
#include "{name}_weights.hpp"
{includes}
namespace {scope} {{
{definitions}
{forward}}}  // namespace {scope}
)";

// The constant that stood in the place of such a number had the type of its option's field.
constexpr std::string_view narrowing = R"(
// A number in which equal blocks differ is an int or a float, and fits the option that it goes to.
#pragma GCC diagnostic ignored "-Wnarrowing"
)";

constexpr std::string_view steps_file =
    R"(// {generated_by}. The nodes behind each step of {name}.cpp, in order, for the messages of errors.
// Then the metadata of the model's file.
#include "onnxconv/runtime/{steps}"
{narrowing}
namespace {scope} {{
namespace {{

{tables}
}}  // namespace

{metadata}
}}  // namespace {scope}
)";

// The inputs that no step reads.
std::set<std::string> unused_inputs(const Program& program, const ProgramPrinter& printer) {
  const Function& forward = program.functions.back();
  const std::vector<size_t> all = variables_in(forward.lines);
  const std::set<size_t> used(all.begin(), all.end());
  std::set<std::string> unused;
  for (const size_t input : program.inputs) {
    if (!used.contains(input)) unused.insert(printer.names_in(forward).at(input));
  }
  return unused;
}

// What the `forward` of NAME_ports.hpp calls.
std::string print_inner_head(const Program& program, const Generated& generated,
                             const std::set<std::string>& unused) {
  std::string text =
      fmt::format("void run_model({}& caller, {}const Weights& w, {}Ports& ports",
                  main_entry(generated).context,
                  program.functions.back().members.empty() ? "[[maybe_unused]] " : "",
                  generated.has_state() ? "State& state, " : "");
  for (size_t i = 0; const Port& port : generated.inputs) {
    if (program.variables[program.inputs[i++]].slot != nullptr) continue;
    text += print_parameter(port, unused);
  }
  return text + ")";
}

std::string print_forward_head(const Program& program, const Generated& generated,
                               const std::set<std::string>& unused) {
  const Entry entry = main_entry(generated);
  const std::string context = print_context(program, generated.name, "forward_steps");
  if (program.ports->has_adapter()) {
    return fmt::format(
               "// The whole model. `{}`, in {}_ports.hpp, calls it with its many inputs and "
               "outputs in `ports`.\n",
               entry.name, generated.name) +
           lay_out(0, print_inner_head(program, generated, unused) + " {") + context;
  }
  return lay_out(0, fmt::format("{} {}::{} {{", result_type(generated, true, entry),
                                generated.class_name,
                                forward_signature(generated, entry, unused, "caller"))) +
         context +
         (program.functions.back().members.empty()
              ? ""
              : fmt::format("  const Weights& w = {};\n", print_weights(generated)));
}

std::string print_includes(const Program& program, const Options& options) {
  std::set<std::string> files;
  if (options.profile) files.insert("runtime/" + runtime_file(program.device, "profile"));
  for (const Variable& variable : program.variables) {
    if (variable.value != nullptr && !variable.value->type.is_tensor()) {
      files.insert("runtime/containers.hpp");
    }
  }
  for (const std::string& kernel : program.kernels) {
    files.insert("kernels/" + kernel);
  }
  std::string text;
  for (const std::string& file : files) {
    text += fmt::format("#include \"onnxconv/{}\"\n", file);
  }
  return text;
}

bool has_numbers(const Program& program) {
  return std::ranges::count(program.variables, Variable::Kind::number, &Variable::kind) > 0;
}

// What the comments say of sizes that they cannot spell out, if they have any.
std::string legend_for(const Program& program) {
  const auto is_vague = [](const AxisText& axis) {
    return axis.text.ends_with('\'') || axis.text.find_first_of(".|") != std::string::npos;
  };
  for (const Function& function : program.functions) {
    for (const Line& line : function.lines) {
      if (function.copies.empty() || !line.shape || std::ranges::none_of(*line.shape, is_vague))
        continue;
      return "\n// There, each function names the sizes of its own arguments, and n' is another "
             "size that follows from n."
             "\n// 8|16 or 8..64 is one that differs between the places that call it.";
    }
  }
  return "";
}

// Those of the model's own headers that come after the kernels.
std::string print_last_includes(const Generated& generated) {
  std::string text;
  for (const char* part : {"_calls.hpp", "_ports.hpp", "_shaders.hpp"}) {
    const std::string file = generated.name + part;
    if (generated.companions.contains(file)) text += fmt::format("#include \"{}\"\n", file);
  }
  return text;
}

}  // namespace

std::string fingerprint_of(std::string_view code) {
  boost::hash2::sha2_256 hash;
  hash.update(code.data(), code.size());
  return to_string(hash.result()).substr(0, 32);
}

std::string runtime_file(const std::string& device, std::string_view part) {
  return fmt::format("{}{}{}.hpp", device, device.empty() ? "" : "_", part);
}

std::string print_weights(const Generated& generated) {
  return fmt::format("*static_cast<const Weights*>(weights_.{}())",
                     generated.device.empty() ? "data" : "get");
}

std::string print_context(const Program& program, const std::string& model,
                          std::string_view table) {
  return lay_out(1, fmt::format("{}StepContext ctx(caller, \"{}\", {});",
                                prefix_for(program.device), model, table));
}

Generated emit(Model& model, const Options& options, const Registry& registry,
               std::set<const Plugin*> plugins) {
  name_input_dims(model);
  name_outputs(model);
  const Ports ports(model);
  Program program = StepWriter(model, ports, options, registry).write_model();
  gather_modules(program);
  hoist_side_work(program);
  place_stores(program);
  std::string tables = count_steps(program, program.load, "load_steps");
  tables += count_steps(program, program.forward, "forward_steps");
  make_functions(program);

  const std::string includes = print_includes(program, options);
  const std::string loader =
      fmt::format("#include \"onnxconv/runtime/{}\"", runtime_file(program.device, "weights"));
  const ProgramPrinter printer(program, library_files(includes + loader, registry));
  const auto file = std::make_shared<WeightsFile>();
  const WeightsHeader weights(program, printer, *file, options.name);
  std::string definitions = printer.formulas();
  std::string glue;
  for (const Function& function : program.functions) {
    if (function.copies.empty() || function.reason == Reason::none) continue;
    (function.reason == Reason::glue ? glue : definitions) +=
        printer.print(function, weights.type_of(function));
  }

  Generated generated;
  generated.name = options.name;
  generated.device = program.device;
  generated.scope = scope_for(options.cpp_namespace);
  add_ports(model, program, printer, generated);
  const std::string statements = printer.print_forward();
  generated.class_name = class_name(ports, generated, definitions + statements);
  add_plugins(model.main, plugins);
  generated.header = print_header(model, ports, generated, options, plugins);

  const std::set<std::string> unused = unused_inputs(program, printer);
  std::string forward = print_forward_head(program, generated, unused) + statements + "}\n\n";
  std::string shaders;
  if (model.target != nullptr) {
    generated.companions[generated.name + "_calls.hpp"] = print_calls(generated);
    shaders = add_shader_files(generated, program, *model.target);
  }
  const std::string fingerprint =
      fingerprint_of(weights.definitions() + glue + definitions + forward + shaders);
  if (ports.has_adapter()) definitions += std::exchange(forward, "");
  if (!ports.holders().empty()) {
    generated.companions[generated.name + "_ports.hpp"] = print_ports_header(
        model, ports, generated, glue, print_inner_head(program, generated, unused));
  }
  generated.source = fmt::format(
      source_file, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("scope", generated.scope), fmt::arg("legend", legend_for(program)),
      fmt::arg("includes", includes + print_last_includes(generated)),
      fmt::arg("definitions",
               definitions.empty()
                   ? ""
                   : fmt::format("namespace {{\n\n{}}}  // namespace\n", definitions)),
      fmt::arg("forward", forward));
  generated.companions[generated.name + "_weights.hpp"] =
      weights.print(generated, fingerprint, includes);
  generated.companions[generated.name + "_steps.hpp"] = fmt::format(
      steps_file, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("scope", generated.scope),
      fmt::arg("steps", runtime_file(generated.device, "steps")),
      fmt::arg("narrowing", has_numbers(program) ? narrowing : ""), fmt::arg("tables", tables),
      fmt::arg("metadata", print_metadata(model, generated.class_name)));
  generated = with_host_ports(std::move(generated));
  generated.weights = file->finish(fingerprint);
  generated.weights_storage = file;
  if (options.embed_weights) embed_weights(generated);
  if (options.c_api) add_c_api(generated);
  add_library(generated, registry);
  add_cmake(generated, options, registry);
  return generated;
}

}  // namespace onnxconv::core
