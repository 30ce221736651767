// The CMakeLists.txt of the generated folder.
#include <fmt/ranges.h>

#include "core/emit/emit.hpp"

namespace onnxconv::core {
namespace {

constexpr std::string_view library =
    R"(# {generated_by}. Use add_subdirectory on this folder, and link to the target {name}.
cmake_minimum_required(VERSION 3.20)
project({name} LANGUAGES CXX)

set(default_arch native)
if(CMAKE_CROSSCOMPILING)
  set(default_arch "")
endif()
set(ONNXCONV_ARCH "${{default_arch}}" CACHE STRING
  "The processor to build models for, as in -march, or empty")
option(ONNXCONV_BARE "Build models that use no heap, threads, files or exceptions" OFF)

find_package(Eigen3 REQUIRED)
{packages}
add_library({name} STATIC
  {sources})
target_include_directories({name} PUBLIC ${{CMAKE_CURRENT_SOURCE_DIR}})
target_link_libraries({name} PRIVATE Eigen3::Eigen{targets})
target_compile_features({name} PUBLIC cxx_std_20)
# The kernels are tuned for these flags. Without any optimisation they are many times slower.
target_compile_options({name} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O2;-ftree-vectorize>")
if(ONNXCONV_ARCH)
  target_compile_options({name} PRIVATE -march=${{ONNXCONV_ARCH}})
endif()

if(ONNXCONV_BARE)
  target_compile_definitions({name} PUBLIC ONNXCONV_BARE)
  target_compile_options({name} PRIVATE -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
elseif(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  target_link_libraries({name} PRIVATE Threads::Threads)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC keeps AVX vectors on a stack that Windows aligns to 16 bytes only.
  target_compile_options({name} PRIVATE -Wa,-muse-unaligned-vector-move)
endif()
)";

constexpr std::string_view embedding = R"(
# The assembler reads the weights, and would not find them at link time.
set_source_files_properties({0}_weights.cpp PROPERTIES
  OBJECT_DEPENDS ${{CMAKE_CURRENT_SOURCE_DIR}}/{0}.safetensors
  COMPILE_OPTIONS -fno-lto)
)";

std::vector<std::string> list_sources(const Generated& generated) {
  std::vector<std::string> sources{generated.name + ".cpp"};
  const auto add = [&](const auto& files) {
    for (const auto& [path, text] : files) {
      if (path.ends_with(".cpp")) sources.push_back(path);
    }
  };
  add(generated.companions);
  add(generated.library);
  return sources;
}

}  // namespace

std::string print_cmake(const Generated& generated, const Options& options) {
  std::string packages;
  std::string targets;
  for (const auto& [package, target] : generated.packages) {
    packages += fmt::format("find_package({} REQUIRED)\n", package);
    targets += " " + target;
  }
  return fmt::format(library, fmt::arg("generated_by", generated_by),
                     fmt::arg("name", generated.name), fmt::arg("packages", packages),
                     fmt::arg("sources", fmt::join(list_sources(generated), "\n  ")),
                     fmt::arg("targets", targets)) +
         (options.embed_weights ? fmt::format(embedding, generated.name) : "");
}

}  // namespace onnxconv::core
