#include "sdk/testing/suite.hpp"

#include <fmt/ranges.h>

#include <boost/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "sdk/driver/data/proto_files.hpp"
#include "sdk/driver/system/process.hpp"
#include "sdk/testing/programs.hpp"
#include "sdk/testing/references.hpp"
#include "sdk/testing/value_text.hpp"

namespace onnxconv::testing {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;
using driver::Words;
using driver::operator+;  // NOLINT(misc-unused-using-decls): it misses operators

using Entry = Suite::Problems::value_type;
// The runs that have been written, by the folders of their data sets.
using DataSets = std::map<fs::path, Entry*>;

void write_values(const fs::path& folder, const char* kind, const std::vector<std::string>& texts,
                  const std::vector<bool>& optional, size_t run) {
  if (texts.size() != optional.size()) {
    core::refuse("the model has {} {}s, but the test gives {}", optional.size(), kind,
                 texts.size());
  }
  for (size_t i = 0; i < texts.size(); ++i) {
    const driver::Datum value = parse_value(texts[i], 1000 * run + i);
    driver::write_datum(driver::data_file(folder, kind, i), value, optional[i], "");
  }
}

void write_data_set(const fs::path& folder, const Run& run, const Optionals& optionals) {
  fs::create_directories(folder);
  write_values(folder, "input", run.inputs, optionals.inputs, run.number);
  if (run.expectation == Expectation::close || run.expectation == Expectation::exact) {
    write_values(folder, "output", run.expected, optionals.outputs, run.number);
  }
  if (run.expectation == Expectation::exact) {
    core::write_file(folder / "data.json", R"({"rtol": 0, "atol": 0})");
  } else if (run.expectation == Expectation::reference) {
    core::write_file(folder / "data.json", R"({"max_error": 1e-4})");
  }
}

// The last value of --device, or nothing.
std::string device_of(const Subject& subject) {
  constexpr std::string_view joined = "--device=";
  std::string device;
  for (std::string_view previous; const std::string& word : subject.options) {
    if (previous == "--device") device = word;
    if (word.starts_with(joined)) device = word.substr(joined.size());
    previous = word;
  }
  return device;
}

Subject with_tested_device(Subject subject) {
  const std::string device = driver::environment("ONNXCONV_TEST_DEVICE");
  if (!device.empty() && device_of(subject).empty()) {
    subject.options.insert(subject.options.end(), {"--device", device});
  }
  return subject;
}

void write_case(const fs::path& folder, const Subject& subject, Suite::Problems& runs,
                DataSets& data_sets) {
  const json::object settings{{"options", json::value_from(subject.options)}};
  core::write_file(folder / "data.json", json::serialize(settings));
  std::optional<Optionals> optionals;
  for (size_t number = 0; Entry& entry : runs) {
    const fs::path data_set = folder / fmt::format("test_data_set_{}", number++);
    try {
      if (!optionals) optionals = write_model(subject, folder / "model.onnx");
      write_data_set(data_set, entry.first, *optionals);
      data_sets[data_set] = &entry;
    } catch (const std::exception& error) {
      entry.second = error.what();
      fs::remove_all(data_set);
    }
  }
}

void complete_references(DataSets& data_sets) {
  std::vector<fs::path> wanted;
  for (const auto& [folder, entry] : data_sets) {
    if (entry->first.expectation == Expectation::reference) wanted.push_back(folder);
  }
  const std::vector<std::string> failures = add_references(wanted);
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (failures[i].empty()) continue;
    data_sets.at(wanted[i])->second = failures[i];
    data_sets.erase(wanted[i]);
    fs::remove_all(wanted[i]);
  }
}

std::string judge(const Run& run, const json::value& verdict) {
  const std::string stage(verdict.at("stage").as_string());
  const std::string message(verdict.at("message").as_string());
  if (run.expectation != Expectation::failure) {
    return stage.empty() ? "" : fmt::format("[{}] {}", stage, message);
  }
  if (stage == "run" && message.find(run.expected[0]) != std::string::npos) return "";
  // A run that was meant to fail has no outputs to be compared with.
  const bool ran = stage == "data" && message.find("output_0.pb") != std::string::npos;
  return fmt::format("expected the run to fail with `{}`, but {}", run.expected[0],
                     ran ? "it succeeded" : fmt::format("found [{}] {}", stage, message));
}

// A data set's own verdict, or that of its case if it never ran.
const json::value& find_verdict(const json::array& cases, const fs::path& data_set) {
  for (const json::value& verdict : cases) {
    if (verdict.at("name").as_string() != data_set.parent_path().filename().string()) continue;
    for (const json::value& own : verdict.at("data_sets").as_array()) {
      if (own.at("name").as_string() == data_set.filename().string()) return own;
    }
    return verdict;
  }
  throw std::logic_error("onnxconv verify left out " + data_set.string());
}

// `variables` are NAME=VALUE. A run that has a problem already keeps that.
void verify_folder(const fs::path& folder, const Words& variables, const DataSets& data_sets) {
  Words command{onnxconv_program(), "verify", folder, "--check-shapes", "--json"};
  if (const std::string march = driver::environment("ONNXCONV_TEST_MARCH"); !march.empty()) {
    command = command + Words{"--march", march};
  }
  if (!variables.empty()) command = Words{"env"} + variables + command;
  const driver::Finished finished = driver::run_process(command);
  const json::value cases = finished.output.empty() ? nullptr : json::parse(finished.output);
  for (const auto& [data_set, entry] : data_sets) {
    auto& [run, problem] = *entry;
    if (!problem.empty() || data_set.parent_path().parent_path() != folder) continue;
    problem = cases.is_null() ? "onnxconv verify failed: " + finished.describe()
                              : judge(run, find_verdict(cases.as_array(), data_set));
    if (!problem.empty() && !variables.empty()) {
      problem += fmt::format("\nunder {}", fmt::join(variables, " "));
    }
  }
}

}  // namespace

Suite& Suite::instance() {
  static Suite suite;
  return suite;
}

void Suite::verify() {
  collecting_ = false;
  const core::ScratchFolder scratch(fs::temp_directory_path());
  // The cases for Vulkan lie apart, so that each pass over them finds the same programs in the
  // cache.
  const fs::path for_vulkan = scratch.path() / "vulkan";
  const fs::path others = scratch.path() / "others";
  DataSets data_sets;
  for (size_t number = 0; auto& [given, runs] : subjects_) {
    const Subject subject = with_tested_device(given);
    const fs::path& folder = device_of(subject) == "vulkan" ? for_vulkan : others;
    write_case(folder / fmt::format("case_{:04}", number++), subject, runs, data_sets);
  }
  complete_references(data_sets);
  if (data_sets.empty()) return;

  if (fs::exists(others)) verify_folder(others, {}, data_sets);
  if (!fs::exists(for_vulkan)) return;
  // Mesa's software driver has a lane in its subgroups for each 32 bits of a vector.
  std::vector<std::pair<int, int>> passes{{128, 16}, {512, 256}};
  // Its cooperative matrices work with 8 lanes alone.
  if (driver::environment("ONNXCONV_TEST_DEVICE").empty()) passes.emplace_back(256, 64);
  for (const auto& [bits, workgroup] : passes) {
    const Words sizes{fmt::format("LP_NATIVE_VECTOR_WIDTH={}", bits),
                      fmt::format("ONNXCONV_VULKAN_WORKGROUP={}", workgroup)};
    verify_folder(for_vulkan, sizes, data_sets);
  }
}

std::string Suite::problem(const Subject& subject, const Run& run) const {
  const auto runs = subjects_.find(subject);
  if (runs == subjects_.end() || !runs->second.contains(run)) {
    return "the case did not make this call when the models were collected";
  }
  return runs->second.at(run);
}

}  // namespace onnxconv::testing
