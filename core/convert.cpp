#include "core/convert.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/emit/emit.hpp"
#include "core/emit/names.hpp"
#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "core/option_checks.hpp"
#include "core/phases/infer.hpp"
#include "core/phases/placement.hpp"
#include "core/phases/schedule.hpp"
#include "core/phases/simplify.hpp"

namespace onnxconv::core {
namespace {

constexpr size_t longest_name = 48;

bool is_cmake_target(const std::string& name) {
  static const std::set<std::string> targets{
      "all",     "clean",          "edit_cache",    "help", "install",
      "package", "package_source", "rebuild_cache", "test"};
  return targets.contains(name);
}

std::string model_name(const std::filesystem::path& file, const std::string& given) {
  const auto serves = [](const std::string& name) {
    return is_identifier(name) && name.front() != '_' && !is_cmake_target(name);
  };
  if (given.empty()) {
    const std::string stem = snake_case(file.stem().string().substr(0, longest_name));
    return serves(stem) ? stem : snake_case("model_" + stem);
  }
  if (!serves(given) || given.size() > longest_name) {
    refuse(
        "--name is {}, but it must be a letter and then up to {} letters, digits or underscores, "
        "and no target of CMake's own",
        quote(given), longest_name - 1);
  }
  return given;
}

// Starts each problem with the model's file, unless it names that already.
ModelError located(const ModelError& error, const std::filesystem::path& file) {
  const std::string_view text = error.what();
  const std::string start = file.string() + ": ";
  if (text.find(start) != std::string_view::npos) return error;
  return ModelError{start + boost::replace_all_copy(std::string(text), "\n", "\n" + start)};
}

// The types of the values at which --from cuts, as inference finds them in the whole model.
std::map<std::string, Type> cut_types(const ModelFile& file, const Options& options,
                                      const Registry& registry) {
  std::map<std::string, Type> types;
  if (options.from.empty()) return types;
  Options before_cut;
  before_cut.to = options.from;
  before_cut.as_inputs = options.as_inputs;
  before_cut.plugin_options = options.plugin_options;
  const Conversion whole(file, before_cut, registry);
  for (size_t i = 0; const Value* value : whole.model().main.outputs()) {
    Type type = value->type;
    if (type.shape) std::ranges::replace_if(*type.shape, std::not_fn(&Dim::is_constant), Dim());
    if (type.element != 0) types[options.from[i]] = type;
    ++i;
  }
  return types;
}

std::set<const Plugin*> plugins_of(const std::vector<Firing>& firings) {
  std::set<const Plugin*> plugins;
  for (const Firing& firing : firings) {
    plugins.insert(firing.rewrite->plugin);
  }
  return plugins;
}

}  // namespace

Conversion::Conversion(const ModelFile& file, Options options, const Registry& registry) try
    : file_(file.path),
      options_(std::move(options)),
      registry_(registry),
      importer_(std::make_unique<Importer>(model_, file)),
      inferrer_(std::make_unique<Inferrer>(model_, *importer_, registry)) {
  options_.name = model_name(file_, options_.name);
  options_.warn = [file = file_, warn = options_.warn](const std::string& text) {
    warn(fmt::format("{}: {}", file.string(), text));
  };
  check_against_plugins(options_, registry);
  const auto target = registry.targets().find(options_.device);
  if (target != registry.targets().end()) model_.target = &target->second;
  model_.registry = &registry;
  model_.plugin_options = &plugin_options_;
  model_.warn = options_.warn;
  importer_->import_main(options_, cut_types(file, options_, registry));
  dump("import");
  problems_ = inferrer_->infer_main();
  dump("infer");
} catch (const ModelError& error) {
  throw located(error, file.path);
}

Conversion::~Conversion() = default;

std::vector<std::filesystem::path> Conversion::files() const { return importer_->files(); }

Generated Conversion::generate() try {
  if (!problems_.empty()) refuse("{}", fmt::join(problems_, "\n"));
  remove_redundancy(model_);
  drop_common_modules(model_.main);
  name_weights(model_.main);
  if (options_.rewrite) firings_ = run_rewrites(model_, *inferrer_, options_);
  merge_derived_constants(model_);
  dump("simplify");
  schedule(model_);
  dump("schedule");
  Placement placement;
  std::vector<std::string> fallbacks;
  if (model_.target != nullptr) {
    placement = place_nodes(model_);
    fallbacks = report_fallbacks(placement, options_);
    insert_copies(model_, *inferrer_);
    dump("place");
  }
  Generated generated = emit(model_, options_, registry_, plugins_of(firings_));
  generated.device_steps = placement.device_steps;
  generated.fallbacks = std::move(fallbacks);
  plugin_options_.warn_of_unread(options_.warn);
  return generated;
} catch (const ModelError& error) {
  throw located(error, file_);
}

void Conversion::dump(const char* phase) {
  if (options_.dump == nullptr) return;
  std::string text = print_graph(model_);
  if (text != last_dump_) fmt::print(*options_.dump, "// After {}\n{}\n", phase, text);
  last_dump_ = std::move(text);
}

}  // namespace onnxconv::core
