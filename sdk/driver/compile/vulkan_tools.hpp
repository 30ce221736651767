// What it takes to build a model for Vulkan: glslang, and Vulkan's headers. Nothing looks for them
// until such a model is built.
#pragma once

#include <map>
#include <string>

#include "sdk/driver/compile/source_tree.hpp"

namespace onnxconv::driver {

struct VulkanTools {
  std::string glslang;
  /// What that prints for --version.
  std::string version;
  /// The text of vulkan/vulkan_core.h and of all that it includes, by their paths.
  std::map<std::string, std::string> headers;
};

/// Fails if one is missing, and says what to install.
const VulkanTools& vulkan_tools();

/// The words of a shader's SPIR-V, as a list in C++, through the cache. Throws CompileError.
std::string compile_shader(const Unit& shader);

}  // namespace onnxconv::driver
