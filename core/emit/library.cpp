// The runtime and kernel files that a model needs.
#include <sstream>

#include "core/emit/emit.hpp"
#include "core/error.hpp"

namespace onnxconv::core {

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

namespace {

void gather(Generated& generated, const Registry& registry) {
  std::vector<std::string_view> pending{generated.header, generated.source};
  for (const auto& [path, text] : generated.companions) {
    pending.push_back(text);
  }
  const auto add = [&](const std::string& path) {
    const std::string_view* text = registry.source(path);
    if (text != nullptr && generated.library.emplace(path, *text).second) pending.push_back(*text);
    return text != nullptr;
  };
  while (!pending.empty()) {
    const std::string_view text = pending.back();
    pending.pop_back();
    for (const std::string& rest : lines_after(text, "#include \"onnxconv/")) {
      std::string path = "onnxconv/" + rest.substr(0, rest.find('"'));
      // The build makes FILE.inc of the shader FILE.
      if (path.ends_with(".inc") && registry.source(path) == nullptr) path.resize(path.size() - 4);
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

Library library_files(std::string_view code, const Registry& registry) {
  Generated sample;
  sample.source = code;
  gather(sample, registry);
  return sample.library;
}

void add_library(Generated& generated, const Registry& registry) {
  gather(generated, registry);
  // No generated code includes this, but callers may.
  generated.library.merge(library_files("#include \"onnxconv/runtime/matrix.hpp\"", registry));
}

}  // namespace onnxconv::core
