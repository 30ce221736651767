// The CMakeLists.txt of the generated folder.
#include <fmt/ranges.h>

#include <span>

#include "core/emit/emit.hpp"
#include "core/error.hpp"

// The files of sdk/cmake/model, written by _onnxconv_embed.
extern const oc_kernel onnxconv_cmake_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_cmake_file_count;

namespace onnxconv::core {
namespace {

// sdk/cmake/model/units.cmake reads the lists of sources.
constexpr std::string_view library =
    R"(# {generated_by}. Use add_subdirectory on this folder, and link to the target {name}.
cmake_minimum_required(VERSION 3.20)
project({name} LANGUAGES CXX)
include(onnxconv/cmake/library.cmake)
{packages}
# These two lists are compiled for any processor, since the model's callers run their code too.
set(interface{interface})
set(runtime{runtime})

# These are compiled for the processors in ONNXCONV_ARCH: by default, for this one.
set(model{model})
set(plugins{plugins})
# The kernels and the runtime are compiled several at a time, and once for all models of a project.
set(kernels{kernels})

add_library({name} STATIC ${{interface}})
{linking}_onnxconv_compile_model({name} ${{CMAKE_CURRENT_SOURCE_DIR}} ${{model}} ${{plugins}})
)";

constexpr std::string_view embedding = R"(
# The compiler does not report what the assembler reads.
set_source_files_properties({0}_weights.cpp PROPERTIES
  OBJECT_DEPENDS ${{CMAKE_CURRENT_SOURCE_DIR}}/{0}.safetensors)
)";

constexpr std::string_view shaders_part = R"(
include({})
_onnxconv_add_shaders({} ${{CMAKE_CURRENT_SOURCE_DIR}}{})
)";

constexpr std::string_view callers_includes = R"(#include "onnxconv/runtime/c_api.hpp"
#include "onnxconv/runtime/containers.hpp"
)";

// The shaders that C++ includes. The others are parts of those.
std::string list_shaders(const Generated& generated, const oc_target& target) {
  const std::string end = fmt::format("{}.inc\"", target.shader_suffix);
  std::set<std::string> shaders;
  for (const auto& [path, text] : source_files(generated)) {
    for (const std::string& rest : lines_after(text, "#include \"")) {
      if (rest.ends_with(end)) shaders.insert("\n  " + rest.substr(0, rest.rfind('.')));
    }
  }
  return fmt::format("{}", fmt::join(shaders, ""));
}

void add_shaders(Generated& generated, const Registry& registry) {
  const oc_target& target = registry.targets().at(generated.device);
  const std::string script = fmt::format("onnxconv/kernels/{}", target.build_script);
  const std::string_view* text = registry.source(script);
  if (text == nullptr) refuse("the device {} needs {}, which no plugin has", target.name, script);
  generated.cmake +=
      fmt::format(shaders_part, script, generated.name, list_shaders(generated, target));
  generated.library[script] = *text;
}

}  // namespace

void add_cmake(Generated& generated, const Options& options, const Registry& registry) {
  std::string packages;
  std::string linking;
  for (const auto& [package, target] : generated.packages) {
    packages += fmt::format("find_package({} REQUIRED)\n", package);
    linking += fmt::format("target_link_libraries({} PUBLIC {})\n", generated.name, target);
  }

  std::string interface;
  for (const auto& [path, text] : generated.companions) {
    if (path.ends_with(".cpp")) interface += "\n  " + path;
  }
  std::string runtime;
  std::string kernels;
  std::string plugins;
  const auto callers_files =
      library_files(std::string(callers_includes) + generated.header, registry);
  for (const auto& [path, text] : generated.library) {
    if (!path.ends_with(".cpp")) continue;
    // Another model may lack the package.
    const bool stands_apart =
        !registry.is_built_in_source(path) || !lines_after(text, "// onnxconv-package: ").empty();
    (callers_files.contains(path) ? runtime : stands_apart ? plugins : kernels) += "\n  " + path;
  }

  generated.cmake =
      fmt::format(library, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
                  fmt::arg("packages", packages), fmt::arg("linking", linking),
                  fmt::arg("interface", interface), fmt::arg("runtime", runtime),
                  fmt::arg("model", "\n  " + generated.name + ".cpp"), fmt::arg("plugins", plugins),
                  fmt::arg("kernels", kernels));
  if (options.embed_weights) generated.cmake += fmt::format(embedding, generated.name);
  if (!generated.device.empty()) add_shaders(generated, registry);
  for (const oc_kernel& file : std::span(onnxconv_cmake_files, onnxconv_cmake_file_count)) {
    generated.library[std::string("onnxconv/cmake/") + file.name] = {file.text.data,
                                                                     file.text.size};
  }
}

}  // namespace onnxconv::core
