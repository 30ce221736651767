// The converter as a library. Link the CMake target onnxconv::driver.
//
//   const auto result = onnxconv::driver::convert("net.onnx", "generated", {"--dim", "batch=1"});
//   for (const auto& diagnostic : result.diagnostics) std::cerr << diagnostic.message << '\n';
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace onnxconv::driver {

enum class Severity { warning, error };

struct Diagnostic {
  Severity severity;
  /// One problem, as the command words it.
  std::string message;
};

struct Result {
  /// If not, the diagnostics hold an error, and the folder is as it was.
  bool succeeded = false;
  std::vector<Diagnostic> diagnostics{};
  /// What --dump-ir and --trace-rewrites give.
  std::string log{};
};

/// Does what `onnxconv MODEL -o FOLDER OPTIONS...` does. It prints nothing, and a bad model or
/// option gives an error in the result and no exception. Calls from several threads take turns.
[[nodiscard, gnu::visibility("default")]] Result convert(
    const std::filesystem::path& model, const std::filesystem::path& folder,
    const std::vector<std::string>& options = {});

/// The same for the bytes of an .onnx file, whose name is `model` unless --name gives another. They
/// lie in no folder, so a tensor in external data is an error.
[[nodiscard, gnu::visibility("default")]] Result convert(
    std::span<const std::byte> model, const std::filesystem::path& folder,
    const std::vector<std::string>& options = {});

}  // namespace onnxconv::driver
