// The files that are compiled with a model, written to a folder as they are needed.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/files.hpp"
#include "core/host/registry.hpp"

namespace onnxconv::driver {

struct Converted;

/// A source file that is ready for the compiler.
struct Unit {
  std::filesystem::path folder;
  std::string path;
  /// It and all that it includes, by their paths in the folder.
  std::map<std::string, std::string_view> files;

  /// Its name in the cache, with what else goes into the result.
  std::string key(std::vector<std::string_view> ingredients) const;
};

class SourceTree {
 public:
  /// It has the runtime and the kernels.
  explicit SourceTree(const core::Registry& registry);

  /// Adds files of the driver's own, each as `folder` and then its name.
  void add(const std::string& folder, std::span<const oc_kernel> files);
  /// Adds the model's own shaders, and the headers that its device's runtime needs.
  void add(const Converted& model);
  /// Empty if there is no such file.
  std::string_view text_of(const std::string& path) const;
  /// Writes `text` as `path`, with all that it includes. For NAME.comp.inc it compiles the shader
  /// NAME.comp, and may throw CompileError. Any thread may call it.
  Unit unit(const std::string& path, std::string_view text);
  const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  void collect(const std::string& path, std::string_view text, Unit& unit);
  std::string_view included_text(const std::string& path);

  const core::Registry& registry_;
  std::map<std::string, std::string> own_;
  core::ScratchFolder folder_;
  std::mutex writing_;
  std::set<std::string> written_;
  std::map<std::string, std::string> compiled_shaders_;
};

}  // namespace onnxconv::driver
