#include "sdk/driver/verify/case.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/ir/printer.hpp"
#include "sdk/driver/runner/port_files.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/verify/near_ties.hpp"
#include "sdk/driver/verify/seeded_inputs.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

// What a deep network in floats stays within.
constexpr double usual_max_error = 1e-4;
// Random numbers can match by chance. Each run is a new process, in which seeds start again.
constexpr int runs_with_random_ops = 16;
constexpr std::string_view own_values =
    "\n--expected DIR compares with values of your own instead.";

std::string explain(const std::exception& error) {
  const bool lacks_reference = dynamic_cast<const NoReference*>(&error) != nullptr;
  return error.what() + std::string(lacks_reference ? own_values : "");
}

// Makes what `work` throws the verdict.
void attempt(Verdict& verdict, const char* stage, const std::function<void()>& work) {
  try {
    work();
  } catch (const NoReference& error) {
    verdict.stage = "reference";
    verdict.message = explain(error);
  } catch (const std::exception& error) {
    verdict.stage = stage;
    verdict.message = error.what();
  }
}

Names names_of(const std::vector<core::Port>& ports) {
  Names names;
  std::ranges::transform(ports, std::back_inserter(names), &core::Port::name);
  return names;
}

Values by_name(const std::vector<core::Port>& ports, std::vector<Datum> data) {
  Values values;
  for (size_t i = 0; i < ports.size(); ++i) {
    values[ports[i].name] = std::move(data[i]);
  }
  return values;
}

std::vector<Datum> in_order(const std::vector<core::Port>& ports, const Values& values) {
  std::vector<Datum> data;
  for (const core::Port& port : ports) {
    data.push_back(values.at(port.name));
  }
  return data;
}

bool has_nan(const Values& values) {
  return std::ranges::any_of(values, holds_nan, &Values::value_type::second);
}

// Tells one guess from another, by its shapes alone or by its elements too.
std::string fingerprint(const Values& values, bool with_elements) {
  std::string text;
  for (const auto& [name, datum] : values) {
    for (const Array& array : datum.arrays) {
      text += print_type(array) + (with_elements ? cache_key({array.bytes}) : "");
    }
  }
  return text;
}

// Keeps the first few items, and counts the rest.
void shorten(Names& items, size_t most, fmt::format_string<size_t> rest) {
  if (items.size() <= most) return;
  items[most] = fmt::format(rest, items.size() - most);
  items.resize(most + 1);
}

// The first few of the inputs that were made up.
std::string list_made(const Converted& model, const Values& inputs, const Values& given) {
  Names made;
  for (const core::Port& port : model.inputs) {
    if (given.contains(port.name)) continue;
    made.push_back(core::quote(port.name) + " " + print_type(inputs.at(port.name).arrays[0]));
  }
  shorten(made, 6, "and {} more");
  return fmt::to_string(fmt::join(made, ", "));
}

// Random numbers cannot change these.
bool same_type_and_rank(const Datum& a, const Datum& b) {
  if (a.container != OC_TENSOR || a.arrays.empty() || b.arrays.empty()) return true;
  return a.arrays[0].element == b.arrays[0].element &&
         a.arrays[0].dims.size() == b.arrays[0].dims.size();
}

void compare_outputs(const Converted& model, const std::vector<Datum>& outputs,
                     const std::vector<Datum>& expected, const Tolerance& tolerance,
                     Verdict& verdict) {
  Names wrong;
  Names random;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string output = fmt::format("output {} ({})", i, core::quote(model.outputs[i].name));
    const Comparison comparison = compare(expected[i], outputs[i], tolerance);
    if (!comparison.mismatch.empty() && !model.random_sources[i].empty() &&
        same_type_and_rank(expected[i], outputs[i])) {
      random.push_back(fmt::format("{} cannot be compared: it depends on the random numbers of {}",
                                   output, model.random_sources[i]));
      continue;
    }
    verdict.error = std::max(verdict.error, comparison.error);
    if (!comparison.mismatch.empty()) wrong.push_back(output + ": " + comparison.mismatch);
  }
  shorten(wrong, 3, "and {} more outputs differ");
  verdict.stage = !wrong.empty() ? "compare" : !random.empty() ? "random" : "";
  verdict.message = fmt::to_string(fmt::join(wrong + random, "\n"));
}

}  // namespace

Case::Case(fs::path file, const core::Registry& registry, const VerifySettings& settings)
    : file_(std::move(file)), registry_(registry), settings_(settings) {
  verdict_.folder = file_.parent_path();
  const fs::path normal = (verdict_.folder / "").lexically_normal();
  verdict_.name = file_.stem() == "model" ? normal.parent_path().filename() : file_.filename();
  attempt(verdict_, "data", [&] {
    own_ = read_settings(verdict_.folder, {});
    if (!settings.seed && settings.inputs.empty() && settings.expected.empty()) {
      folders_ = find_data_sets(file_);
    }
  });
}

Converted Case::convert(const fs::path& weights, const std::string& task) const {
  return convert_to_run(file_, settings_.options(own_.options), registry_, weights, task);
}

SourceGraph Case::source_graph() const {
  return {file_, names_of(model_.inputs), names_of(model_.outputs), settings_.options(own_.options),
          registry_};
}

Subject Case::subject() const {
  core::Options options = settings_.options(own_.options).quiet();
  // A trace takes other values for the outputs.
  options.state.clear();
  // It also undoes the fusions that a device may need.
  options.fallback = true;
  return {file_, options};
}

TrialSettings Case::trial_settings(Builder& builder, size_t data_set) const {
  return {registry_, builder, tolerance_of(data_set).max_error.value_or(usual_max_error),
          settings_.threads, settings_.seconds};
}

void Case::prepare(Attempt conversion) {
  if (!verdict_.passed()) return;
  if (!conversion.failure.empty()) {
    verdict_.stage = conversion.crashed ? "crash" : "convert";
    verdict_.message = conversion.failure;
    return;
  }
  model_ = std::move(conversion.model);
  verdict_.device_steps = model_.device_steps;
  verdict_.fallbacks = model_.fallbacks;
  if (!folders_.empty()) return;
  attempt(verdict_, "data",
          [&] { settings_.expected.empty() ? ask_onnxruntime() : read_expected(); });
  Names missing;
  for (const core::Port& port : model_.outputs) {
    if (!expected_.contains(port.name)) missing.push_back(core::quote(port.name));
  }
  if (!verdict_.passed() || missing.empty()) return;
  verdict_.stage = "reference";
  verdict_.message = fmt::format("ONNX Runtime cannot hand over {}: NumPy lacks the type{}",
                                 fmt::join(missing, ", "), own_values);
}

// NaN equals NaN whatever the code does, so inputs that give none are preferred.
void Case::ask_onnxruntime() {
  const Values given =
      settings_.inputs.empty() ? Values() : read_given_inputs(model_, settings_.inputs);
  if (given.empty() && !settings_.inputs.empty()) read_inputs(model_, settings_.inputs);  // refuses
  const bool guesses = given.size() < model_.inputs.size();
  const uint64_t seed = settings_.seed.value_or(0);
  const SourceGraph graph = source_graph();
  std::string refusal;
  std::string first_shapes;
  NameSet tried;
  for (size_t guess = 0; guess < (guesses ? guess_count : 1); ++guess) {
    Values inputs = seeded_inputs(model_, given, seed, guess);
    if (!tried.insert(fingerprint(inputs, true)).second) continue;
    if (guess == 0) first_shapes = fingerprint(inputs, false);
    try {
      Values outputs =
          run_onnxruntime(graph, model_, inputs, names_of(model_.outputs), settings_.seconds);
      if (!expected_.empty() && has_nan(outputs)) continue;
      is_degenerate_ = guess == last_resort && fingerprint(inputs, false) != first_shapes;
      inputs_ = std::move(inputs);
      expected_ = std::move(outputs);
      refusal.clear();
      if (!has_nan(expected_)) break;
    } catch (const NoReference&) {
      throw;
    } catch (const core::ModelError& error) {
      if (guess > 0) continue;
      refusal = error.what();
      if (guesses) {
        refusal +=
            fmt::format("\nThey were {}, and other guesses fail too: give --dim or --inputs.",
                        list_made(model_, inputs, given));
      }
    }
  }
  if (!refusal.empty()) throw core::ModelError(refusal);
  verdict_.notes.emplace_back("compared with ONNX Runtime");
  if (guesses) {
    verdict_.notes.push_back(
        fmt::format("seed {} made {}", seed, list_made(model_, inputs_, given)));
  }
  if (has_nan(expected_)) verdict_.notes.emplace_back("the outputs hold NaNs, which prove little");
}

void Case::read_expected() {
  const fs::path& folder = settings_.inputs.empty() ? settings_.expected : settings_.inputs;
  refuse_stray_files(model_, settings_.expected, Holding::all_values);
  const bool is_one = fs::exists(folder) && fs::equivalent(folder, settings_.expected);
  inputs_ = by_name(model_.inputs,
                    read_inputs(model_, folder, is_one ? Holding::all_values : Holding::inputs));
  expected_ = by_name(model_.outputs, read_outputs(model_, settings_.expected));
  verdict_.notes.push_back("compared with the values in " + settings_.expected.string());
}

void Case::run(const Built& built) {
  if (!built.failure.empty()) {
    verdict_.stage = "compile";
    verdict_.message = built.failure;
    return;
  }
  const bool is_random = !std::ranges::all_of(model_.random_sources, &std::string::empty);
  for (int runs = is_random ? runs_with_random_ops : 1; runs > 0 && verdict_.passed(); --runs) {
    verdict_.data_sets.clear();
    attempt(verdict_, "crash", [&] { run_data_sets(built); });
    settle_verdict();
  }
}

void Case::settle_verdict() {
  for (const Verdict& data_set : verdict_.data_sets) {
    verdict_.error = std::max(verdict_.error, data_set.error);
    if (data_set.passed() || verdict_.failed() || (!verdict_.passed() && !data_set.failed()))
      continue;
    verdict_.stage = data_set.stage;
    verdict_.message = (folders_.empty() ? "" : data_set.name + ": ") + data_set.message;
  }
}

std::vector<Datum> Case::inputs_of(size_t data_set) const {
  return folders_.empty() ? in_order(model_.inputs, inputs_)
                          : read_inputs(model_, folders_[data_set]);
}

Tolerance Case::tolerance_of(size_t data_set) const {
  Tolerance tolerance = own_.tolerance;
  if (!folders_.empty()) tolerance = read_settings(folders_[data_set], own_).tolerance;
  if (settings_.max_error) tolerance.max_error = settings_.max_error;
  if (folders_.empty() && !tolerance.max_error) tolerance.max_error = usual_max_error;
  return tolerance;
}

void Case::run_data_sets(const Built& built) {
  std::vector<harness::Request> requests;
  for (size_t i = 0; i < std::max<size_t>(folders_.size(), 1); ++i) {
    Verdict& verdict =
        verdict_.data_sets.emplace_back(Verdict{folders_.empty() ? "" : folders_[i].filename()});
    attempt(verdict, "data",
            [&] { requests.push_back({model_.weights, inputs_of(i), settings_.threads}); });
  }
  const std::vector<Answer> answers = execute(model_, built, requests, settings_.seconds);
  auto answer = answers.begin();
  for (size_t i = 0; i < verdict_.data_sets.size(); ++i) {
    if (verdict_.data_sets[i].passed()) judge(*answer++, i);
  }
}

void Case::judge(const Answer& answer, size_t data_set) {
  Verdict& verdict = verdict_.data_sets[data_set];
  if (!answer.reply.failure.empty()) {
    verdict.stage = answer.crashed ? "crash" : "run";
    verdict.message = answer.reply.failure;
    if (is_degenerate_ && !answer.crashed) {
      verdict.stage = "data";
      verdict.message +=
          "\nONNX Runtime took no guess but sizes of 1, which may be too small for the model: give "
          "--dim, --shape or --inputs.";
    }
    return;
  }
  attempt(verdict, "data", [&] {
    const std::vector<Datum> expected = folders_.empty() ? in_order(model_.outputs, expected_)
                                                         : read_outputs(model_, folders_[data_set]);
    compare_outputs(model_, answer.reply.outputs, expected, tolerance_of(data_set), verdict);
  });
  if (verdict.stage == "compare" && folders_.empty() && settings_.expected.empty()) {
    disputed_ = answer.reply.outputs;
  }
}

void Case::reconsider_ties(Builder& builder) {
  if (disputed_.empty()) return;
  std::optional<TiedReference> reference;
  try {
    reference = reference_in_our_order(subject(), source_graph(), model_, inputs_,
                                       trial_settings(builder, 0));
  } catch (const core::ModelError& error) {
    verdict_.notes.push_back(fmt::format("near ties could not be ruled out: {}", error.what()));
  }
  if (!reference) return;
  Verdict again;
  compare_outputs(model_, disputed_, in_order(model_.outputs, reference->values),
                  reference->tolerance, again);
  if (again.failed()) return;
  verdict_.data_sets = {again};
  verdict_.stage = verdict_.message = "";
  verdict_.error = 0;
  settle_verdict();
  verdict_.notes.emplace_back(
      "nearly equal scores changed places, so the reference took them in our order");
}

std::optional<Finding> Case::trace_failure(Builder& builder) const {
  const auto failed = std::ranges::find_if(verdict_.data_sets, &Verdict::failed);
  if (failed == verdict_.data_sets.end() || failed->stage == "data") return std::nullopt;
  const auto data_set = static_cast<size_t>(failed - verdict_.data_sets.begin());
  try {
    const SourceGraph graph = source_graph();
    const Values inputs = by_name(model_.inputs, inputs_of(data_set));
    const Reference reference = [&](const Names& names) {
      return settings_.expected.empty()
                 ? run_onnxruntime(graph, model_, inputs, names, settings_.seconds)
                 : read_reference(settings_.expected, model_, names);
    };
    const TrialSettings settings = trial_settings(builder, data_set);
    return trace(subject(), graph, names_of(model_.outputs), {settings, inputs, reference},
                 settings_.repro);
  } catch (const std::exception& error) {
    return Finding{.message = "No node can be named: " + explain(error)};
  }
}

}  // namespace onnxconv::driver
