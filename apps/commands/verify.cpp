#include <boost/json.hpp>
#include <cstdio>

#include "apps/archives.hpp"
#include "apps/commands/commands.hpp"
#include "sdk/driver/options/shared_options.hpp"
#include "sdk/driver/system/supervisor.hpp"
#include "sdk/driver/verify/verifier.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

json::object to_json(const Verdict& verdict) {
  return {{"name", verdict.name},
          {"passed", verdict.passed()},
          {"stage", verdict.stage},
          {"message", verdict.message},
          {"error", verdict.error}};
}

json::object to_json(const CaseVerdict& verdict) {
  json::object object = to_json(static_cast<const Verdict&>(verdict));
  object["path"] = verdict.folder.string();
  json::array& data_sets = object["data_sets"].emplace_array();
  for (const Verdict& data_set : verdict.data_sets) {
    data_sets.push_back(to_json(data_set));
  }
  object["notes"] = json::value_from(verdict.notes);
  object["device_steps"] = verdict.device_steps;
  object["fallbacks"] = json::value_from(verdict.fallbacks);
  return object;
}

json::object to_json(const Finding& finding) {
  return {{"cause", finding.cause},
          {"nodes", json::value_from(finding.nodes)},
          {"rewrites", json::value_from(finding.rewrites)},
          {"value", finding.value},
          {"error", finding.error},
          {"message", finding.message}};
}

void print(const CaseVerdict& verdict) {
  if (verdict.passed()) {
    fmt::print("ok      {} (error {:.1e})\n", verdict.name, verdict.error);
  } else if (verdict.failed()) {
    fmt::print("FAILED  {} ({}): {}\n", verdict.name, verdict.stage, verdict.message);
  } else {
    fmt::print("RANDOM  {}: {}\n", verdict.name, verdict.message);
  }
  for (const std::string& note : verdict.notes) {
    fmt::print("        {}\n", note);
  }
  std::fflush(stdout);
}

VerifySettings verify_settings(const Arguments& arguments) {
  VerifySettings settings;
  settings.build = build_settings(arguments);
  if (arguments.has("max-error")) {
    settings.max_error = parse_number("max-error", arguments.text("max-error", ""), 0.0);
  }
  settings.threads = thread_count(arguments);
  settings.seconds = arguments.integer("timeout", 300, 0);
  if (arguments.has("seed"))
    settings.seed = parse_number<int64_t>("seed", arguments.text("seed", ""), 0);
  settings.inputs = arguments.text("inputs", "");
  settings.expected = arguments.text("expected", "");
  settings.repro = arguments.text("repro", "");
  if (settings.seed && !settings.expected.empty()) {
    throw UsageError("--expected holds for given inputs only, so --seed does not go with it");
  }
  if (fs::exists(settings.repro) &&
      !(fs::is_directory(settings.repro) && fs::is_empty(settings.repro))) {
    throw UsageError(
        fmt::format("--repro needs a new or empty folder, not {}", settings.repro.string()));
  }
  settings.options = [&arguments](const std::vector<std::string>& words) {
    Arguments extended = arguments;
    extended.parse(words, {case_group()});
    return conversion_options(extended);
  };
  // A mistake on the command line is reported once, not as a failure of each case.
  settings.options({});
  return settings;
}

int verify(const Arguments& arguments) {
  if (arguments.operands().empty()) throw UsageError("PATH is missing");
  VerifySettings settings = verify_settings(arguments);
  std::vector<fs::path> models;
  for (const std::string& path : arguments.operands()) {
    const std::vector<fs::path> found = find_cases(path);
    models.insert(models.end(), found.begin(), found.end());
  }

  for (const char* option : {"inputs", "expected", "repro"}) {
    if (!arguments.has(option) || models.size() == 1) continue;
    throw UsageError(fmt::format("--{} is for one model, but there are {}", option, models.size()));
  }

  const fs::path scratch = supervise();
  settings.inputs = folder_of_values(settings.inputs, scratch / "inputs");
  settings.expected = folder_of_values(settings.expected, scratch / "expected");
  size_t passed = 0;
  size_t failed = 0;
  json::array verdicts;
  const auto report = [&](const CaseVerdict& verdict) {
    passed += verdict.passed() ? 1 : 0;
    failed += verdict.failed() ? 1 : 0;
    verdicts.push_back(to_json(verdict));
    if (!arguments.has("json")) print(verdict);
  };
  const std::optional<Finding> finding =
      verify_cases(models, load_plugins(arguments), settings, report);
  const size_t random = models.size() - passed - failed;
  if (arguments.has("json")) {
    if (finding) verdicts[0].as_object()["trace"] = to_json(*finding);
    fmt::print("{}\n", json::serialize(verdicts));
  } else {
    if (finding) fmt::print("\n{}\n\n", finding->message);
    fmt::print("{} of {} passed{}\n", passed, models.size(),
               random > 0 ? fmt::format(", and {} cannot be compared in full", random) : "");
  }
  return passed == models.size() ? 0 : 1;
}

}  // namespace

Command verify_command() {
  return {"verify",
          "verify PATH...",
          "Compares models' outputs with their test data, or else with ONNX Runtime's.",
          {{"Options",
            {{"inputs", "DIR", "take the inputs that DIR has, and make up the others"},
             {"seed", "N", "make up the inputs from this seed (default: 0)"},
             {"expected", "DIR", "compare with the outputs and inner values in DIR, as NAME.npy"},
             {"repro", "DIR", "write the first node that diverges as a test case"},
             {"max-error", "E",
              "allow errors of E times an output's largest value (default: 1e-4, but the "
              "tolerance of ONNX's test suite for test data)"},
             {"timeout", "SECONDS", "fail a case that runs longer (default: 300; 0 for no limit)"},
             {"json", nullptr, "print the verdicts as JSON"}}},
           execution_group(),
           conversion_group(),
           plugin_group()},
          verify};
}

}  // namespace onnxconv::apps
