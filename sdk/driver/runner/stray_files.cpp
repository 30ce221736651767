#include "sdk/driver/runner/stray_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "core/suggestions.hpp"
#include "sdk/driver/data/comparison.hpp"
#include "sdk/driver/data/proto_files.hpp"
#include "sdk/driver/data/value_files.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;
using Reason = core::DroppedInput::Reason;

fs::path numbered(int position) {
  return position < 0 ? "" : data_file({}, "input", static_cast<size_t>(position));
}

std::string list_some(std::vector<std::string> names) {
  constexpr size_t most = 8;
  std::ranges::transform(names, names.begin(), core::quote);
  if (names.size() > most) {
    names.resize(most);
    names.emplace_back("...");
  }
  return fmt::format("[{}]", fmt::join(names, ", "));
}

class Checker {
 public:
  Checker(const Converted& model, Holding holding) : model_(model), holding_(holding) {
    for (size_t i = 0; i < model.inputs.size(); ++i) {
      welcome_.insert({npy_file({}, model.inputs[i].name), numbered(model.input_files[i])});
    }
    for (const core::Port& port : model.outputs) {
      welcome_.insert(npy_file({}, port.name));
    }
    for (const UntakenInput& input : model.untaken_inputs) {
      untaken_[npy_file({}, input.name)] = untaken_[numbered(input.file)] = &input;
    }
    for (const std::string& name : model.declared_outputs) {
      welcome_.insert(npy_file({}, name));
    }
  }

  void check(const fs::path& file) const {
    const fs::path name = file.filename();
    if (name.extension() == ".npz")
      core::refuse("{} is not read in a folder: name the file itself", file.string());
    if (name.extension() != ".npy" && name.extension() != ".pb") return;
    if (name.extension() == ".pb" && name.string().starts_with("output_")) return;
    if (welcome_.contains(name)) return;
    if (untaken_.contains(name)) return check_untaken(file, *untaken_.at(name));
    const auto inner = std::ranges::find(
        model_.inner_values, name, [](const std::string& each) { return npy_file({}, each); });
    if (inner == model_.inner_values.end()) refuse_unknown(file);
    if (holding_ == Holding::all_values) return;
    core::refuse("{} gives {}, which the model computes itself: remove the file, or add --from {}",
                 file.string(), core::quote(*inner), *inner);
  }

 private:
  void check_untaken(const fs::path& file, const UntakenInput& input) const {
    const std::string gives =
        fmt::format("{} gives input {}", file.string(), core::quote(input.name));
    if (input.reason == Reason::has_default) {
      core::refuse("{}, which keeps its default: add --as-input {}, or remove the file", gives,
                   input.name);
    }
    if (input.reason == Reason::cut_off) {
      if (holding_ == Holding::all_values) return;
      core::refuse("{}, which is cut off: add --from {}, or remove the file", gives, input.name);
    }
    const Comparison comparison =
        compare({.arrays = {input.value}}, read_value_file(file), {.max_error = 0});
    if (comparison.mismatch.empty()) return;
    core::refuse("{}, which --value fixes as {}: remove the option or the file", gives,
                 print_array(input.value));
  }

  [[noreturn]] void refuse_unknown(const fs::path& file) const {
    std::vector<std::string> inputs;
    std::ranges::transform(model_.inputs, std::back_inserter(inputs), &core::Port::name);
    std::vector<std::string> defaults;
    for (const UntakenInput& input : model_.untaken_inputs) {
      if (input.reason == Reason::has_default) defaults.push_back(input.name);
    }
    const std::string advice =
        defaults.empty() ? ""
                         : fmt::format(". --as-input adds one of those that have a default: {}",
                                       list_some(defaults));
    core::refuse("{} is for none of the model's inputs, which are {}{}.{}", file.string(),
                 list_some(inputs), advice,
                 core::suggest(file.stem().string(), {inputs.begin(), inputs.end()}));
  }

  const Converted& model_;
  Holding holding_;
  std::set<fs::path> welcome_;
  std::map<fs::path, const UntakenInput*> untaken_;
};

}  // namespace

void refuse_stray_files(const Converted& model, const fs::path& folder, Holding holding) {
  if (!fs::is_directory(folder)) core::refuse("{} is no folder", folder.string());
  const Checker checker(model, holding);
  const std::set<fs::path> files{fs::directory_iterator(folder), fs::directory_iterator()};
  core::Problems problems;
  for (const fs::path& file : files) {
    problems.attempt([&] { checker.check(file); });
  }
  problems.raise();
}

}  // namespace onnxconv::driver
