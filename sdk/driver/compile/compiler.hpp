// Which C++ compiler is used, and how it is told what to build for.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "sdk/driver/compile/target.hpp"
#include "sdk/driver/system/installation.hpp"
#include "sdk/driver/system/process.hpp"

namespace onnxconv::driver {

class CompileError : public core::ModelError {
 public:
  using core::ModelError::ModelError;
};

struct Compiler {
  Words command;
  /// Zig's program, if the compiler is `zig c++`.
  std::string zig{};
  bool is_cross = false;

  /// For a value of --march.
  Words processor_flags(const std::string& march) const;
  /// The command that makes a static library.
  Words archiver() const;
};

/// Zig for a target. Otherwise CXX, or the system's compiler, or Zig if that is missing or too old.
/// Call it while the process has one thread.
Compiler find_compiler(const Target* target);

/// Gives what it printed. `task` follows "the compiler failed" in the error.
std::string run_compiler(const Words& command, std::string_view task);

const Tools& tools();

/// The words of an environment variable, as a shell would split them.
Words words_of(const char* variable);

}  // namespace onnxconv::driver
