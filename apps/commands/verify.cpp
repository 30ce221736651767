#include <boost/json.hpp>
#include <cstdio>

#include "apps/commands/commands.hpp"
#include "apps/runner/verifier.hpp"
#include "apps/shared_options.hpp"

namespace onnxconv::apps {
namespace {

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
  return object;
}

void print(const CaseVerdict& verdict) {
  if (verdict.passed()) {
    fmt::print("ok      {} (error {:.1e})\n", verdict.name, verdict.error);
  } else {
    fmt::print("FAILED  {} ({}): {}\n", verdict.name, verdict.stage, verdict.message);
  }
  std::fflush(stdout);
}

VerifySettings verify_settings(const Arguments& arguments) {
  VerifySettings settings;
  settings.build = build_settings(arguments);
  settings.build.quick = true;
  if (arguments.has("max-error")) {
    settings.max_error = parse_number("max-error", arguments.text("max-error", ""), 0.0);
  }
  settings.threads = thread_count(arguments);
  settings.seconds = arguments.integer("timeout", 300, 0);
  settings.options = [&arguments](const std::vector<std::string>& words) {
    Arguments extended = arguments;
    extended.parse(words, {conversion_group()});
    return conversion_options(extended);
  };
  // A mistake on the command line is reported once, not as a failure of each case.
  settings.options({});
  return settings;
}

int verify(const Arguments& arguments) {
  if (arguments.operands().empty()) throw UsageError("PATH is missing");
  const VerifySettings settings = verify_settings(arguments);
  std::vector<std::filesystem::path> models;
  for (const std::string& path : arguments.operands()) {
    const std::vector<std::filesystem::path> found = find_cases(path);
    models.insert(models.end(), found.begin(), found.end());
  }

  size_t passed = 0;
  json::array verdicts;
  verify_cases(models, load_plugins(arguments), settings, [&](const CaseVerdict& verdict) {
    passed += verdict.passed() ? 1 : 0;
    verdicts.push_back(to_json(verdict));
    if (!arguments.has("json")) print(verdict);
  });
  if (arguments.has("json")) {
    fmt::print("{}\n", json::serialize(verdicts));
  } else {
    fmt::print("{} of {} passed\n", passed, models.size());
  }
  return passed == models.size() ? 0 : 1;
}

}  // namespace

Command verify_command() {
  return {"verify",
          "verify PATH...",
          "Runs the models of ONNX test-data folders, and compares their outputs.",
          {{"Options",
            {{"max-error", "E",
              "allow errors of E times an output's largest value, instead of the "
              "tolerance of ONNX's test suite"},
             {"timeout", "SECONDS", "fail a case that runs longer (default: 300; 0 for no limit)"},
             {"json", nullptr, "print the verdicts as JSON"}}},
           execution_group(),
           conversion_group(),
           plugin_group()},
          verify};
}

}  // namespace onnxconv::apps
