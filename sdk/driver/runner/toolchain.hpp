// The C++ compiler, behind the cache.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "sdk/driver/system/process.hpp"

namespace onnxconv::driver {

class CompileError : public core::ModelError {
 public:
  using core::ModelError::ModelError;
};

/// Source files by the paths with which they are included.
using Sources = std::map<std::string, std::string_view>;

/// Those of --march, or those that every processor of the architecture has.
enum class Instructions { tuned, baseline };

/// The words ahead of a program that was compiled for another system. Usually there are none.
Words emulator();

/// Its functions may be called from several threads. They throw CompileError.
class Toolchain {
 public:
  /// `eigen_header` is the text with which the runtime includes Eigen. The objects of a `shared`
  /// toolchain are for libraries, and those of another for programs.
  Toolchain(const std::string& march, bool shared, std::string_view eigen_header);

  /// Whether a library can check the processor, with code for Instructions::baseline.
  bool checks_processor() const { return !baseline_.empty(); }

  /// The object of `file`. `sources` are it and all that it includes, as they lie in `folder`.
  std::filesystem::path compile(const std::filesystem::path& folder, const std::string& file,
                                const Sources& sources, Instructions instructions) const;

  std::filesystem::path link(const Words& objects, const std::set<std::string>& libraries) const;
  /// A library that exports `entry` alone.
  std::filesystem::path link_library(const Words& objects, const std::set<std::string>& libraries,
                                     const std::string& entry) const;
  /// One object of several, laid out by a linker script.
  std::filesystem::path merge(const Words& objects, std::string_view script) const;

 private:
  Words command() const;
  std::filesystem::path precompiled_header(bool with_eigen) const;
  Words link_inputs(const Words& objects, const std::set<std::string>& libraries) const;

  Words compiler_;
  Words flags_;
  Words user_flags_;
  std::string eigen_header_;
  std::string baseline_;
  /// Stands for the compiler, its flags, the processor and Eigen in the cache's keys.
  std::string identity_;
};

}  // namespace onnxconv::driver
