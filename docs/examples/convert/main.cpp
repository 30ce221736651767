// Converts a model through the library: from a file or, for `-`, from the bytes on standard input.
#include <iostream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "onnxconv/driver.hpp"

namespace driver = onnxconv::driver;

namespace {

driver::Result convert(const std::string& model, const std::string& folder,
                       const std::vector<std::string>& options) {
  if (model != "-") return driver::convert(model, folder, options);
  const std::vector<char> bytes(std::istreambuf_iterator<char>(std::cin), {});
  return driver::convert(std::as_bytes(std::span(bytes)), folder, options);
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) {
    std::cerr << "usage: convert MODEL FOLDER [OPTION...]\n";
    return 2;
  }
  const driver::Result result = convert(words[1], words[2], {words + 3, words + count});
  std::cout << result.log;
  for (const driver::Diagnostic& diagnostic : result.diagnostics) {
    const bool is_error = diagnostic.severity == driver::Severity::error;
    std::cout << (is_error ? "error: " : "warning: ") << diagnostic.message << '\n';
  }
  return result.succeeded ? 0 : 1;
}
