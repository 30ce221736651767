// Runs the command's conversion, and turns what it would print into values.
#include "sdk/driver/library/entry.hpp"

#include <fmt/format.h>

#include <sstream>

#include "sdk/driver/library/to_folder.hpp"

namespace onnxconv::driver {
namespace {

Arguments arguments_of(const Request& request) {
  Arguments arguments;
  arguments.parse(request.options, folder_groups());
  if (!arguments.operands().empty()) {
    throw UsageError(
        fmt::format("{:?} is no option, nor the value of one", arguments.operands()[0]));
  }
  if (arguments.has("output")) throw UsageError("the folder is an argument, so --output is none");
  if (request.folder.empty()) throw UsageError("the folder's path is empty");
  arguments.parse({"--output=" + request.folder.string()}, folder_groups());
  return arguments;
}

}  // namespace

void onnxconv_driver_entry(const Request& request, Result& result) {
  std::ostringstream log;
  const auto warn = [&](const std::string& text) {
    result.diagnostics.push_back({Severity::warning, text});
  };
  try {
    convert_to_folder({request.file, request.bytes}, arguments_of(request), {log, warn});
    result.succeeded = true;
  } catch (const std::exception& error) {
    std::istringstream lines(describe_failure(error));
    for (std::string line; std::getline(lines, line);) {
      result.diagnostics.push_back({Severity::error, line});
    }
  }
  result.log = log.str();
}

}  // namespace onnxconv::driver
