// The runtime and kernel files that a model needs, and the CMake file that builds them with it.
#include <fmt/ranges.h>

#include <sstream>

#include "core/emit/emit.hpp"
#include "core/error.hpp"

namespace onnxconv::core {
namespace {

// The rest of each line that starts with `prefix`.
std::vector<std::string> lines_after(std::string_view text, const std::string& prefix) {
  std::vector<std::string> found;
  const std::string start = "\n" + prefix;
  const std::string padded = "\n" + std::string(text);
  for (size_t at = padded.find(start); at != std::string::npos; at = padded.find(start, at)) {
    at += start.size();
    found.push_back(padded.substr(at, padded.find('\n', at) - at));
  }
  return found;
}

void gather(Generated& generated, const Registry& registry) {
  std::vector<std::string_view> pending{generated.header, generated.source};
  const auto add = [&](const std::string& path) {
    const std::string_view* text = registry.source(path);
    if (text != nullptr && generated.library.emplace(path, *text).second) pending.push_back(*text);
    return text != nullptr;
  };
  while (!pending.empty()) {
    const std::string_view text = pending.back();
    pending.pop_back();
    for (const std::string& rest : lines_after(text, "#include \"onnxconv/")) {
      const std::string path = "onnxconv/" + rest.substr(0, rest.find('"'));
      if (!add(path)) refuse("the code needs {}, which none of the loaded plugins has", path);
      add(path.substr(0, path.rfind('.')) + ".cpp");
    }
    for (const std::string& rest : lines_after(text, "// onnxconv-package: ")) {
      std::istringstream words(rest);
      std::string package;
      words >> package;
      words >> generated.packages[package];
    }
  }
}

}  // namespace

std::set<std::string> library_functions(std::string_view code, const Registry& registry) {
  Generated sample;
  sample.source = code;
  gather(sample, registry);
  std::set<std::string> names;
  for (const auto& [path, text] : sample.library) {
    if (path.ends_with(".cpp")) continue;
    std::istringstream lines{std::string(text)};
    for (std::string line; std::getline(lines, line);) {
      // What a namespace holds is not indented.
      const size_t end = line.find('(');
      if (end == std::string::npos || line.starts_with(' ') || line.starts_with('/')) continue;
      const size_t begin = line.find_last_of(" &*", end) + 1;
      names.insert(line.substr(begin, end - begin));
    }
  }
  return names;
}

void add_library(Generated& generated, const Registry& registry) {
  gather(generated, registry);
  std::vector<std::string> sources{generated.name + ".cpp"};
  for (const auto& [path, text] : generated.library) {
    if (path.ends_with(".cpp")) sources.push_back(path);
  }
  std::string packages;
  std::string targets;
  for (const auto& [package, target] : generated.packages) {
    packages += fmt::format("find_package({} REQUIRED)\n", package);
    targets += " " + target;
  }
  generated.cmake = fmt::format(
      R"(# {generated_by}. Use add_subdirectory on this folder, and link to the target {name}.
cmake_minimum_required(VERSION 3.20)
project({name} LANGUAGES CXX)

set(ONNXCONV_ARCH native CACHE STRING "The processor to build models for, as in -march, or empty")

find_package(Eigen3 REQUIRED)
find_package(Threads REQUIRED)
{packages}
add_library({name} STATIC
  {sources})
target_include_directories({name} PUBLIC ${{CMAKE_CURRENT_SOURCE_DIR}})
target_link_libraries({name} PRIVATE Eigen3::Eigen Threads::Threads{targets})
target_compile_features({name} PUBLIC cxx_std_20)
# The kernels are tuned for these flags. Without any optimisation they are many times slower.
target_compile_options({name} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O2;-ftree-vectorize>")
if(ONNXCONV_ARCH)
  target_compile_options({name} PRIVATE -march=${{ONNXCONV_ARCH}})
endif()
)",
      fmt::arg("generated_by", generated_by), fmt::arg("name", generated.name),
      fmt::arg("packages", packages), fmt::arg("sources", fmt::join(sources, "\n  ")),
      fmt::arg("targets", targets));
}

}  // namespace onnxconv::core
