// From converted models to programs that run them.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sdk/driver/compile/toolchain.hpp"
#include "sdk/driver/runner/converted.hpp"

namespace onnxconv::driver {

struct BuildSettings {
  std::string march = "native";
  int jobs = 1;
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

 private:
  using Group = std::span<const Converted* const>;
  struct Object {
    std::filesystem::path file;
    std::string failure;
  };

  void compile_library(Group models);
  Words compile_objects(Group group, const std::string& unit);
  void build_group(Group group, std::span<Built> results);

  BuildSettings settings_;
  Toolchain toolchain_;
  SourceTree sources_;
  /// The .cpp files that every program has.
  std::set<std::string> common_;
  std::map<std::string, Object> objects_;
};

}  // namespace onnxconv::driver
