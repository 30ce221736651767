// From converted models to programs that run them.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "sdk/driver/runner/converted.hpp"
#include "sdk/driver/runner/toolchain.hpp"

namespace onnxconv::driver {

struct BuildSettings {
  std::string march = "native";
  int jobs = 1;
  /// Whether the result is a shared library, and not a program.
  bool shared = false;
};

/// Where a model ended up: in which program, and as which of its models.
struct Built {
  std::filesystem::path program;
  size_t number = 0;
  /// Why there is no program.
  std::string failure;
};

class Builder {
 public:
  Builder(const core::Registry& registry, BuildSettings settings);

  /// Builds the models, as many together as is safe. One that fails does not affect the others.
  std::vector<Built> build(const std::vector<const Converted*>& models);
  /// The shared library of a model that has a C API, which is all that it exports.
  std::filesystem::path build_shared(const Converted& model);

 private:
  using Group = std::span<const Converted* const>;
  struct Object {
    std::filesystem::path file;
    std::string failure;
  };

  void collect(const std::string& path, std::string_view text, Sources& sources) const;
  std::string_view text_of(const std::string& path) const;
  std::filesystem::path compile(const std::string& path, std::string_view text,
                                Instructions instructions = Instructions::tuned);
  void compile_library(Group models);
  Words compile_objects(Group group, const std::string& unit);
  void build_group(Group group, std::span<Built> results);

  const core::Registry& registry_;
  BuildSettings settings_;
  Toolchain toolchain_;
  /// What is compiled around the models: for a program the harness, and for a library its guard.
  Sources harness_;
  /// The .cpp files that every program has.
  std::set<std::string> common_;
  std::map<std::string, Object> objects_;

  core::ScratchFolder folder_;
  std::mutex writing_;
  std::set<std::string> written_;
};

}  // namespace onnxconv::driver
