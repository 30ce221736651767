#include "core/emit/weights_header.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "core/emit/device_files.hpp"
#include "core/emit/emit.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/emit/names.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

// A compiler's time grows faster than a function does.
constexpr size_t longest_load_function = 40;

std::string member_type(const Variable& weight) {
  return weight.kind == Kind::weight ? spell_weight_type(*weight.value)
                                     : spell_type(weight.value->type);
}

// The steps at load time, cut where no local lives on.
std::vector<Lines> cut_load(const Program& program) {
  const auto last_uses = last_uses_in(program.load);
  std::vector<Lines> parts(1);
  size_t depth = 0;
  for (size_t i = 0, needed_until = 0; i < program.load.size(); ++i) {
    const Line& line = program.load[i];
    if (parts.back().size() >= longest_load_function && needed_until < i && depth == 0)
      parts.emplace_back();
    parts.back().push_back(line);
    depth += static_cast<size_t>(line.opens()) - static_cast<size_t>(line.closes());
    for (const Mark mark : line.marks) {
      if (program.variables[mark.variable].is_local())
        needed_until = std::max(needed_until, last_uses.at(mark.variable));
    }
  }
  return parts;
}

constexpr std::string_view constructors = R"(#if !defined(ONNXCONV_BARE)
{type}::{type}(const std::string& weights_path, onnxconv::Loading loading)
    : weights_(load_weights(WeightFile(weights_path, loading, weight_layout.signature), weight_layout)) {{}}

{type}::{type}(std::span<const std::byte> weights)
    : weights_(load_weights(WeightFile(weights, weight_layout.signature), weight_layout)) {{}}
#endif

{type}::{type}(Context& ctx, std::span<const std::byte> weights)
    : weights_(load_weights(ctx, WeightFile(weights, weight_layout.signature), weight_layout)) {{}}

void {type}::touch_weights() const {{ file_of(weights_, weight_layout).touch(); }}
)";

constexpr std::string_view file_text =
    R"(// {generated_by}. The weights of {name}.cpp, where each lies in its file, and how they are loaded.
{includes}#include "onnxconv/runtime/{weights}"

namespace {scope} {{
namespace {{

{definitions}
constexpr onnxconv::{prefix}WeightLayout weight_layout{{
    {{"{fingerprint}", {size}{open}}}, sizeof(Weights), {rows}, {derive}}};

}}  // namespace

{constructors}
}}  // namespace {scope}
)";

}  // namespace

WeightsHeader::WeightsHeader(const Program& program, const ProgramPrinter& printer,
                             WeightsFile& file, const std::string& model)
    : program_(program), printer_(printer), file_(file) {
  for (const Variable& variable : program.variables) {
    if (variable.value != nullptr)
      type_names_.emplace(element_type(variable.value->type.element).spelled);
  }
  const Function& forward = program.functions.back();
  for (const Function& function : program.functions) {
    if (function.copies.empty() || function.members.empty() || &function == &forward) continue;
    types_[function.original] = declare(printer.name_of(function), print_members(function));
  }
  std::string members = print_members(forward);
  add_rows(forward, "");
  members += add_sources();
  boost::replace_all(members, "    ", "  ");
  definitions_ = fmt::format("struct Weights {{\n{}{}}};\n", structs_, members);
  if (!rows_.empty()) {
    definitions_ += fmt::format(
        "\n// Each member, its offset and its stored shape. Most matrices and filters are packed "
        "in panels of 16 outputs:\n"
        "// {{panels, inputs, 16}} or {{groups, panels, height, width, inputs, 16}}.\n"
        "constexpr onnxconv::{}WeightRow weight_rows[] = {{\n{}}};\n",
        prefix_for(program.device), rows_);
  }
  if (!program.load.empty()) definitions_ += "\n" + printer.load_formulas() + print_load(model);
}

std::string WeightsHeader::type_of(const Function& function) const {
  return function.members.empty() ? "" : "Weights::" + types_.at(function.original);
}

std::string WeightsHeader::declare(const std::string& wanted, const std::string& members) {
  const auto [entry, is_new] = known_types_.try_emplace({wanted, members}, pascal_case(wanted));
  std::string& name = entry->second;
  if (!is_new) return name;
  // A name in capitals could be a macro.
  const std::string stem = std::ranges::any_of(name, ::islower) ? name : name + "Layer";
  name = stem;
  for (int number = 2; !type_names_.insert(name).second; ++number) {
    name = fmt::format("{}_{}", stem, number);
  }
  structs_ += fmt::format("  struct {} {{\n{}  }};\n\n", name, members);
  return name;
}

// The weights of one step are a struct that is named after its kernel.
std::string WeightsHeader::print_members(const Function& function) {
  const Names& names = printer_.names_in(function);
  std::set<std::string> plain;
  std::string text;
  for (std::span rest(function.members); !rest.empty();) {
    const Variable& first = program_.variables[rest.front()];
    const std::string& path = names.at(rest.front());
    const std::string group = path.substr(0, path.find('.'));
    if (group == path) {
      const std::string type = first.kind == Kind::part
                                   ? types_.at(program_.functions[first.callees.front()].original)
                                   : member_type(first);
      if (plain.insert(path).second)
        text +=
            fmt::format("    {} {}{};\n", type, path,
                        first.callees.size() > 1 ? fmt::format("[{}]", first.callees.size()) : "");
      rest = rest.subspan(1);
      continue;
    }
    std::string fields;
    for (; !rest.empty() && names.at(rest.front()).starts_with(group + ".");
         rest = rest.subspan(1)) {
      fields += fmt::format("    {} {};\n", member_type(program_.variables[rest.front()]),
                            names.at(rest.front()).substr(group.size() + 1));
    }
    text += fmt::format("    {} {};\n",
                        declare(first.callee.empty() ? "step" : first.callee, fields), group);
  }
  return text;
}

void WeightsHeader::add_rows(const Function& function, const std::string& prefix) {
  const Function& original = program_.functions[function.original];
  for (size_t i = 0; i < function.members.size(); ++i) {
    const std::string path = prefix + printer_.names_in(original).at(original.members[i]);
    const Variable& member = program_.variables[function.members[i]];
    if (member.kind != Kind::part) add_row(path, member.index);
    for (size_t entry = 0; entry < member.callees.size(); ++entry) {
      add_rows(program_.functions[member.callees[entry]],
               member.callees.size() > 1 ? fmt::format("{}[{}].", path, entry) : path + ".");
    }
  }
}

void WeightsHeader::add_row(const std::string& path, size_t weight, bool is_source) {
  const Variable& variable = program_.variables[weight];
  if (!members_.insert(path).second) return;
  paths_[weight].push_back(path);
  std::string place = "0, {}, onnxconv::Stored::nowhere";
  if (variable.kind == Kind::weight) {
    const std::string name = boost::erase_all_copy(boost::replace_all_copy(path, "[", "."), "]");
    const auto [offset, shape] = file_.add(name, *variable.value);
    place = fmt::format("{}, {{{}}}{}", offset, fmt::join(shape, ", "),
                        variable.value->is_table ? ", onnxconv::Stored::as_table" : "");
  }
  const std::string& first = paths_[weight].front();
  const char* macro = program_.device.empty() ? "WEIGHT"
                      : is_source             ? "DEVICE_SOURCE"
                                              : "DEVICE_WEIGHT";
  rows_ += lay_out(2, fmt::format("{{ONNXCONV_{}({}), {}}},", macro, path, place),
                   first == path ? "" : "tied to " + first);
}

// The weights that only the steps at load time read.
std::string WeightsHeader::add_sources() {
  Identifiers scope;
  std::string fields;
  for (const size_t index : variables_in(program_.load)) {
    const Variable& weight = program_.variables[index];
    if (!weight.is_member() || paths_.contains(index)) continue;
    const std::string name =
        scope.take(fmt::format("{}", fmt::join(to_words({weight.value->name}), "_")));
    fields += fmt::format("    {} {};\n", member_type(weight), name);
    add_row("sources." + name, index, true);
  }
  if (fields.empty()) return "";
  structs_ += fmt::format(
      "  // What the weights that are not stored are worked out from.\n  struct Sources {{\n{}  "
      "}};\n\n",
      fields);
  return "    Sources sources;\n";
}

std::string WeightsHeader::print_load(const std::string& model) const {
  Names members;
  for (const auto& [weight, paths] : paths_) {
    members[weight] = paths.front();
  }
  std::string functions;
  std::string calls;
  for (size_t number = 0; const Lines& part : cut_load(program_)) {
    std::string statements = printer_.print_load(part, members);
    for (const Line& line : part) {
      if (line.results.size() != 1 ||
          program_.variables[line.results.front()].kind != Kind::derived)
        continue;
      for (const std::string& path : std::span(paths_.at(line.results.front())).subspan(1)) {
        statements +=
            lay_out(1, fmt::format("w.{} = w.{};", path, members.at(line.results.front())));
      }
    }
    functions += fmt::format(
        "[[gnu::noinline]] void derive_weights{}([[maybe_unused]] {}StepContext& ctx, Weights& w) "
        "{{\n{}}}\n\n",
        ++number, prefix_for(program_.device), statements);
    calls += fmt::format("  derive_weights{}(ctx, *static_cast<Weights*>(weights));\n", number);
  }
  return fmt::format("{}void derive_weights({}Context& caller, void* weights) {{\n{}{}}}\n",
                     functions, prefix_for(program_.device),
                     print_context(program_, model, "load_steps"), calls);
}

std::string WeightsHeader::print(const Generated& generated, const std::string& fingerprint,
                                 const std::string& includes) const {
  return fmt::format(
      file_text, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("scope", generated.scope),
      fmt::arg("includes", program_.load.empty() ? "" : includes),
      fmt::arg("definitions", definitions_), fmt::arg("fingerprint", fingerprint),
      fmt::arg("size", file_.data_size()), fmt::arg("open", file_.has_tables() ? ", true" : ""),
      fmt::arg("rows", rows_.empty() ? "{}" : "weight_rows"),
      fmt::arg("derive", program_.load.empty() ? "nullptr" : "derive_weights"),
      fmt::arg("weights", runtime_file(generated.device, "weights")),
      fmt::arg("prefix", prefix_for(generated.device)),
      fmt::arg("constructors",
               generated.device.empty()
                   ? fmt::format(constructors, fmt::arg("type", generated.class_name))
                   : define_device_constructors(generated)));
}

}  // namespace onnxconv::core
