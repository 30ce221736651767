#include "sdk/testing/conversions.hpp"

#include <boost/json.hpp>
#include <map>
#include <sstream>

#include "core/error.hpp"
#include "core/files.hpp"
#include "sdk/driver/system/process.hpp"
#include "sdk/testing/programs.hpp"

namespace onnxconv::testing {
namespace {

namespace fs = std::filesystem;
using driver::Words;

driver::Finished call(const Subject& subject, const fs::path& folder, const Words& command) {
  using driver::operator+;
  write_model(subject, folder / "model.onnx");
  driver::Finished finished = driver::run_process(Words{onnxconv_program()} + command +
                                                  subject.options + Words{folder / "model.onnx"});
  if (finished.signal != 0) core::refuse("onnxconv crashed: {}", finished.describe());
  return finished;
}

std::string on_one_line(const std::string& code) {
  std::istringstream lines(code);
  std::string text;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    text += line + " ";
  }
  return text;
}

Conversion convert_anew(const Subject& subject) {
  const core::ScratchFolder scratch(fs::temp_directory_path());
  const fs::path output = scratch.path() / "output";
  const driver::Finished finished = call(subject, scratch.path(), {"convert", "-o", output});
  if (!finished.succeeded()) return {.refusal = finished.errors};
  Conversion conversion;
  for (const fs::path& file : fs::directory_iterator(output)) {
    const bool names_nodes = file.filename().string().ends_with("_steps.hpp");
    if (file.extension() == ".hpp" && !names_nodes) conversion.header += core::map_file(file).bytes;
    if (file.extension() == ".cpp") conversion.source = core::map_file(file).bytes;
  }
  return conversion;
}

}  // namespace

bool Conversion::contains(std::string_view code) const {
  return on_one_line(header + source).find(code) != std::string::npos;
}

const Conversion& convert(const Subject& subject) {
  static std::map<Subject, Conversion> known;
  if (!known.contains(subject)) known.emplace(subject, convert_anew(subject));
  return known.at(subject);
}

std::vector<std::string> infer_outputs(const Subject& subject) {
  const core::ScratchFolder scratch(fs::temp_directory_path());
  const driver::Finished finished = call(subject, scratch.path(), {"inspect", "--json"});
  if (finished.output.empty()) core::refuse("the model was refused: {}", finished.errors);
  const boost::json::value summary = boost::json::parse(finished.output);
  if (!finished.succeeded()) {
    core::refuse("the model was refused: {}", summary.at("problems").at(0).as_string().c_str());
  }
  std::vector<std::string> types;
  for (const boost::json::value& output : summary.at("outputs").as_array()) {
    types.emplace_back(output.at("type").as_string());
  }
  return types;
}

}  // namespace onnxconv::testing
