// The CMakeLists.txt of the generated folder.
#include <fmt/ranges.h>

#include <span>

#include "core/emit/emit.hpp"

// The files of sdk/cmake/model, written by _onnxconv_embed.
extern const oc_kernel onnxconv_cmake_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_cmake_file_count;

namespace onnxconv::core {
namespace {

// sdk/cmake/fill_units.cmake reads the two lists of sources.
constexpr std::string_view library =
    R"(# {generated_by}. Use add_subdirectory on this folder, and link to the target {name}.
cmake_minimum_required(VERSION 3.20)
project({name} LANGUAGES CXX)
include(onnxconv/cmake/library.cmake)

find_package(Eigen3 REQUIRED)
{packages}
# What the model shares with its callers.
add_library({name} STATIC
  {shared})
target_link_libraries({name} PUBLIC Eigen3::Eigen{targets})

# What is compiled for the processors in ONNXCONV_ARCH: by default, for this one.
_onnxconv_compile_model({name} ${{CMAKE_CURRENT_SOURCE_DIR}}
  {tuned})
)";

constexpr std::string_view embedding = R"(
# The assembler reads the weights, and would not find them at link time.
set_source_files_properties({0}_weights.cpp PROPERTIES
  OBJECT_DEPENDS ${{CMAKE_CURRENT_SOURCE_DIR}}/{0}.safetensors
  COMPILE_OPTIONS -fno-lto)
)";

constexpr std::string_view callers_includes = R"(#include "onnxconv/runtime/c_api.hpp"
#include "onnxconv/runtime/containers.hpp"
)";

}  // namespace

void add_cmake(Generated& generated, const Options& options, const Registry& registry) {
  std::string packages;
  std::string targets;
  for (const auto& [package, target] : generated.packages) {
    packages += fmt::format("find_package({} REQUIRED)\n", package);
    targets += " " + target;
  }

  std::vector<std::string> shared;
  std::vector<std::string> tuned{generated.name + ".cpp"};
  for (const auto& [path, text] : generated.companions) {
    if (path.ends_with(".cpp")) shared.push_back(path);
  }
  const auto callers_files = library_files(callers_includes, registry);
  for (const auto& [path, text] : generated.library) {
    if (path.ends_with(".cpp")) (callers_files.contains(path) ? shared : tuned).push_back(path);
  }

  generated.cmake = fmt::format(
      library, fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("packages", packages), fmt::arg("targets", targets),
      fmt::arg("shared", fmt::join(shared, "\n  ")), fmt::arg("tuned", fmt::join(tuned, "\n  ")));
  if (options.embed_weights) generated.cmake += fmt::format(embedding, generated.name);
  for (const oc_kernel& file : std::span(onnxconv_cmake_files, onnxconv_cmake_file_count)) {
    generated.library[std::string("onnxconv/cmake/") + file.name] = {file.text.data,
                                                                     file.text.size};
  }
}

}  // namespace onnxconv::core
