// What a test puts to the test, and its files.
#pragma once

#include <compare>
#include <filesystem>
#include <string>
#include <vector>

namespace onnxconv::testing {

/// A model with the options of its conversion.
struct Subject {
  /// ONNX text, with its header.
  std::string text{};
  /// Whether the domains that it uses are still to be imported.
  bool lacks_imports = false;
  std::vector<std::string> weights{};
  std::vector<std::string> options{};

  auto operator<=>(const Subject&) const = default;
};

/// Which of a model's inputs and outputs are optionals, since their files differ.
struct Optionals {
  std::vector<bool> inputs;
  std::vector<bool> outputs;
};

/// Writes the model in the binary format.
Optionals write_model(const Subject& subject, const std::filesystem::path& file);

}  // namespace onnxconv::testing
