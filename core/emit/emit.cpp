#include "core/emit/emit.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/hash2/sha2.hpp>

#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/emit/program_printer.hpp"
#include "core/emit/step_table.hpp"
#include "core/emit/step_writer.hpp"
#include "core/emit/weights_file.hpp"

namespace onnxconv::core {
namespace {

void add_plugins(const Graph& graph, std::set<const Plugin*>& plugins) {
  for (const Node* node : graph.nodes) {
    plugins.insert(node->implementation->plugin);
    for (const Graph* body : node->bodies()) {
      add_plugins(*body, plugins);
    }
  }
}

// The class must not hide a type that the code uses, nor be a macro such as EOF.
std::string class_name(const Generated& generated, std::string_view code) {
  Identifiers used;
  used.reserve_identifiers(code);
  used.reserve_identifiers(
      "Buffer Context Map MapSequence Outputs Sequence StepContext Tensor View WeightFile Weights");
  for (const auto* ports : {&generated.inputs, &generated.outputs}) {
    for (const Port& port : *ports) {
      used.reserve_identifiers(port.spelled);
    }
  }
  const std::string wanted = pascal_case(generated.name);
  const bool is_like_macro = wanted.size() > 2 && std::ranges::none_of(wanted, ::islower);
  return used.is_free(wanted) && !is_like_macro ? wanted : wanted + "Model";
}

void add_ports(const Model& model, const Program& program, const ProgramPrinter& printer,
               Generated& generated) {
  for (const size_t input : program.inputs) {
    const Value& value = *program.variables[input].value;
    generated.inputs.push_back(
        {value.name, printer.name(input), value.type, spell_type(value.type)});
  }
  Identifiers fields;
  for (size_t i = 0; const Value* output : model.main.outputs()) {
    const std::string& name = model.output_names[i++];
    const std::string plain = snake_case(name);
    const bool serves = is_identifier(plain) && Identifiers().is_free(plain);
    const Type& type = output->type;
    generated.outputs.push_back({name, fields.take(serves ? plain : "output_" + plain), type,
                                 type.is_tensor()
                                     ? fmt::format("Tensor<{}>", element_type(type.element).spelled)
                                     : spell_type(type)});
  }
}

std::string print_weights(const Program& program, ProgramPrinter& printer, WeightsFile& file,
                          const std::string& load_context) {
  std::string stored;
  std::string derived;
  for (const size_t member : printer.members()) {
    const Variable& variable = program.variables[member];
    if (variable.kind == Variable::Kind::weight) {
      stored += lay_out(1, file.add(printer.name(member), *variable.value));
    } else {
      derived += fmt::format("  {} {};\n", spell_type(variable.value->type), printer.name(member));
    }
  }
  const std::string load = derived.empty() ? "" : printer.print_load();
  const std::string head =
      fmt::format("  Weights(Context&{}, WeightFile opened) : file(std::move(opened)) {{",
                  load_context.empty() ? "" : " caller");
  const std::string text =
      "// Views of the file, by offset and stored shape. That of a packed matrix or filter is not "
      "the model's.\n"
      "struct Weights {\n  WeightFile file;\n" +
      stored;
  if (derived.empty()) return text + "\n" + head + "}\n};\n\n";
  return fmt::format(
      "{}\n  // These are worked out once, from the others.\n{}\n{}\n    Weights& w = *this;\n{}{}"
      "  }}\n}};\n\n",
      text, derived, head, load_context, load);
}

std::string print_context(size_t depth, const std::string& model, std::string_view table) {
  return lay_out(depth, fmt::format("StepContext ctx(caller, \"{}\", {});", model, table));
}

constexpr std::string_view steps_file =
    R"(// {generated_by}. The nodes behind each step of {name}.cpp, in order, for the messages of errors.
// Then the metadata of the model's file.
#include "onnxconv/runtime/steps.hpp"

namespace onnxconv::models {{
namespace {{

{tables}
}}  // namespace

{metadata}
}}  // namespace onnxconv::models
)";

// The definition of `forward`, up to its first step.
std::string print_forward_head(const Program& program, const ProgramPrinter& printer,
                               const Generated& generated) {
  std::set<std::string> unused;
  for (const size_t input : program.inputs) {
    unused.insert(printer.name(input));
  }
  bool uses_weights = false;
  for (const Line& line : program.forward) {
    for (const Mark mark : line.marks) {
      const Variable& variable = program.variables[mark.variable];
      uses_weights = uses_weights || variable.needs_weights();
      if (variable.kind == Variable::Kind::value && variable.value->graph->owner == nullptr &&
          variable.node == nullptr) {
        unused.erase(printer.name(mark.variable));
      }
    }
  }
  const std::string& type = generated.class_name;
  const std::string result =
      generated.outputs.size() == 1 ? generated.outputs.front().spelled : type + "::Outputs";
  return lay_out(0, fmt::format("{} {}::{} {{", result, type,
                                forward_signature(generated, unused, "caller"))) +
         print_context(1, generated.name, "forward_steps") +
         (uses_weights ? "  const Weights& w = *static_cast<const Weights*>(weights_.data());\n"
                       : "");
}

std::string print_includes(const Program& program, const Options& options) {
  std::set<std::string> files{"runtime/weights.hpp"};
  if (options.profile) files.insert("runtime/profile.hpp");
  for (const Variable& variable : program.variables) {
    if (variable.value != nullptr && !variable.value->type.is_tensor()) {
      files.insert("runtime/containers.hpp");
    }
  }
  for (const std::string& kernel : program.kernels) {
    files.insert("kernels/" + kernel);
  }
  return fmt::format("#include \"onnxconv/{}\"\n", fmt::join(files, "\"\n#include \"onnxconv/"));
}

std::string fingerprint_of(std::string_view code) {
  boost::hash2::sha2_256 hash;
  hash.update(code.data(), code.size());
  return to_string(hash.result()).substr(0, 32);
}

}  // namespace

Generated emit(Model& model, const Options& options, const Registry& registry,
               std::set<const Plugin*> plugins) {
  Program program = StepWriter(model, options, registry).write_model();
  const std::string load_steps = count_steps(program, program.load, "load_steps");
  const std::string forward_steps = count_steps(program, program.forward, "forward_steps");
  const std::vector<Function> functions = outline(program);
  const std::string includes = print_includes(program, options);
  ProgramPrinter printer(model, program, functions, library_files(includes, registry));
  const auto file = std::make_shared<WeightsFile>();
  std::string definitions =
      printer.formulas() +
      print_weights(program, printer, *file,
                    load_steps.empty() ? "" : print_context(2, options.name, "load_steps"));
  for (const Function& function : functions) {
    definitions += printer.print(function);
  }

  Generated generated;
  generated.name = options.name;
  add_ports(model, program, printer, generated);
  const std::string statements = printer.print_forward();
  generated.class_name = class_name(generated, definitions + statements);
  add_plugins(model.main, plugins);
  generated.header = print_header(model, generated, options, plugins);

  const std::string forward = print_forward_head(program, printer, generated) + statements + "}\n";
  const std::string fingerprint = fingerprint_of(definitions + forward);
  generated.source = fmt::format(
      R"(// {generated_by}. The comment on a step is the shape of its result.
#include "{name}.hpp"

#include <bit>
#include <limits>
#include <utility>

#include "{name}_steps.hpp"
{includes}
namespace onnxconv::models {{
namespace {{

constexpr WeightFile::Signature signature{{"{fingerprint}", {size}}};

{definitions}}}  // namespace

#if !defined(ONNXCONV_BARE)
{type}::{type}(const std::string& weights_path, onnxconv::Loading loading)
    : weights_(load_weights<Weights>(WeightFile(weights_path, loading, signature))) {{}}

{type}::{type}(std::span<const std::byte> weights)
    : weights_(load_weights<Weights>(WeightFile(weights, signature))) {{}}
#endif

{type}::{type}(Context& ctx, std::span<const std::byte> weights)
    : weights_(load_weights<Weights>(ctx, WeightFile(weights, signature))) {{}}

void {type}::touch_weights() const {{
  static_cast<const Weights*>(weights_.data())->file.touch();
}}

{forward}
}}  // namespace onnxconv::models
)",
      fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("includes", includes), fmt::arg("fingerprint", fingerprint),
      fmt::arg("size", file->data_size()), fmt::arg("definitions", definitions),
      fmt::arg("type", generated.class_name), fmt::arg("forward", forward));
  generated.companions[generated.name + "_steps.hpp"] =
      fmt::format(steps_file, fmt::arg("generated_by", generated_by),
                  fmt::arg("name", generated.name), fmt::arg("tables", load_steps + forward_steps),
                  fmt::arg("metadata", print_metadata(model, generated.class_name)));
  generated.weights = file->finish(fingerprint);
  generated.weights_storage = file;
  if (options.embed_weights) embed_weights(generated);
  if (options.c_api) add_c_api(model, generated);
  add_library(generated, registry);
  add_cmake(generated, options, registry);
  return generated;
}

}  // namespace onnxconv::core
