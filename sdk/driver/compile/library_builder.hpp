// From a converted model to a library that has its C API, and exports nothing else.
#pragma once

#include <filesystem>
#include <string>

#include "sdk/driver/compile/toolchain.hpp"
#include "sdk/driver/runner/converted.hpp"

namespace onnxconv::driver {

struct LibrarySettings {
  /// Null for this system.
  const Target* target = nullptr;
  /// The library has a build for each of these, and picks one when it starts.
  Words marches;
  bool is_static = false;
  int jobs = 1;
};

/// What a library of this model may be called: for each Format in order, and then a static one.
Words library_names(const std::string& name);

class LibraryBuilder {
 public:
  LibraryBuilder(const core::Registry& registry, LibrarySettings settings);

  /// The names of the files for a model of this name. The library is the first.
  Words file_names(const std::string& name) const;
  /// Writes those files into `folder`.
  void build(const Converted& model, const std::filesystem::path& folder);

 private:
  std::vector<Unit> units_of(const Converted& model, const std::string& code);
  void run_beside_linker(size_t count, const std::function<void(size_t)>& job);
  Words compile_one_build(const Converted& model);
  Words compile_guarded_builds(const Converted& model);
  std::string compile_weights(const Converted& model);
  void link(const Converted& model, const Words& objects, const std::filesystem::path& library);

  LibrarySettings settings_;
  std::vector<Toolchain> toolchains_;
  SourceTree sources_;
};

}  // namespace onnxconv::driver
