// Where onnxconv lies, and the tools that go with it. A build folder counts as an installation.
#pragma once

#include <filesystem>
#include <string>

namespace onnxconv::driver {

struct Tools {
  /// Programs: each is a path, or a name to look for on the PATH.
  std::string compiler;
  std::string python;
  /// The folder that holds Eigen/Core.
  std::filesystem::path eigen;
  /// A prefix with the other libraries that kernels may need, or empty.
  std::filesystem::path libraries;
};

/// The program or the shared library that this code is a part of.
std::filesystem::path own_file();
/// The folder whose bin or lib holds that.
std::filesystem::path own_prefix();

/// Reads lib/onnxconv/tools.json, whose folders may be relative to the prefix.
Tools read_tools(const std::filesystem::path& prefix);

}  // namespace onnxconv::driver
