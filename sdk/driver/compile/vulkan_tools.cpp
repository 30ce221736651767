#include "sdk/driver/compile/vulkan_tools.hpp"

#include <fmt/ranges.h>

#include <cstdlib>

#include "core/files.hpp"
#include "sdk/driver/compile/compiler.hpp"
#include "sdk/driver/system/cache.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view core_header = "vulkan/vulkan_core.h";
// The last part of 1.3.275. Vulkan 1.4 counts on from there.
constexpr long oldest_headers = 275;

// The user's SDK comes before what onnxconv was built with.
std::vector<fs::path> preferred_prefixes() {
  std::vector<fs::path> prefixes{environment("VULKAN_SDK"), tools().libraries};
  std::erase(prefixes, fs::path());
  return prefixes;
}

std::string find_glslang() {
  Words candidates;
  for (const fs::path& prefix : preferred_prefixes()) {
    candidates = candidates + Words{prefix / "bin/glslang", prefix / "bin/glslangValidator"};
  }
  for (const std::string& candidate : candidates + Words{"glslang", "glslangValidator"}) {
    if (std::string program = find_program(candidate); fs::exists(program)) return program;
  }
  core::refuse(
      "building a model for Vulkan takes glslang, which is not on the PATH. Install Debian's "
      "glslang-tools or conda-forge's glslang, or name the Vulkan SDK in VULKAN_SDK");
}

long version_of(const std::string& header) {
  constexpr std::string_view definition = "#define VK_HEADER_VERSION ";
  const size_t at = header.find(definition);
  return at == header.npos ? 0 : std::strtol(&header[at + definition.size()], nullptr, 10);
}

fs::path find_headers(const fs::path& glslang) {
  std::vector<fs::path> prefixes = preferred_prefixes();
  prefixes.insert(prefixes.end(), {glslang.parent_path().parent_path(), "/usr/local", "/usr"});
  std::string too_old;
  for (const fs::path& prefix : prefixes) {
    const fs::path file = prefix / "include" / core_header;
    if (!fs::exists(file)) continue;
    if (version_of(std::string(core::map_file(file).bytes)) >= oldest_headers) {
      return prefix / "include";
    }
    too_old = fmt::format(", and {} is older", file.string());
  }
  core::refuse(
      "building a model for Vulkan takes its headers, of 1.3.{} or later{}. Install Debian's "
      "libvulkan-dev or conda-forge's libvulkan-headers, or name the Vulkan SDK in VULKAN_SDK",
      oldest_headers, too_old);
}

// They are copied, since a cross compiler must not see the system's other headers.
std::map<std::string, std::string> read_headers(const fs::path& folder) {
  std::vector<fs::path> files{folder / core_header, folder / "vulkan/vk_platform.h"};
  std::error_code missing;
  files.insert(files.end(), fs::directory_iterator(folder / "vk_video", missing), {});
  std::map<std::string, std::string> headers;
  for (const fs::path& file : files) {
    headers[file.lexically_relative(folder)] = core::map_file(file).bytes;
  }
  return headers;
}

VulkanTools find_tools() {
  const std::string glslang = find_glslang();
  return {.glslang = glslang,
          .version = run_compiler({glslang, "--version"}, "to tell its version"),
          .headers = read_headers(find_headers(glslang))};
}

}  // namespace

const VulkanTools& vulkan_tools() {
  static const VulkanTools found = find_tools();
  return found;
}

std::string compile_shader(const Unit& shader) {
  // What is verified must be what ships, so these are the flags of vulkan_build.cmake.
  const Words flags{"--quiet",   "-V",
                    "-x",        "--target-env",
                    "vulkan1.2", "--glsl-version",
                    "460",       "-P#extension GL_GOOGLE_include_directive : require"};
  const std::string identity = fmt::format("{} {}", vulkan_tools().version, flags);
  const auto make = [&](const fs::path& target) {
    Finished finished = run_process(
        Words{vulkan_tools().glslang} + flags +
        Words{"-I" + shader.folder.string(), "-o", target, shader.folder / shader.path});
    if (finished.succeeded()) return;
    finished.errors.insert(0, finished.output);  // where it reports
    throw CompileError(fmt::format("glslang failed on {}: {}", shader.path, finished.describe()));
  };
  return std::string(core::map_file(cached(shader.key({identity}), "words.inc", make)).bytes);
}

}  // namespace onnxconv::driver
