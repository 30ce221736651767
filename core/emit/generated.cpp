#include "core/emit/generated.hpp"

#include <algorithm>

#include "core/emit/emit.hpp"
#include "core/error.hpp"
#include "core/files.hpp"

namespace onnxconv::core {
namespace {

namespace fs = std::filesystem;

void refuse_foreign(const fs::path& file) {
  if (!fs::is_regular_file(file)) return;
  const MappedFile old = map_file(file);
  if (old.bytes.find(generated_by) >= old.bytes.find('\n')) {
    refuse("{} exists and onnxconv did not write it: choose another folder", file.string());
  }
}

}  // namespace

void write_folder(const Generated& generated, const fs::path& folder) {
  if (fs::exists(folder) && !fs::is_directory(folder))
    refuse("{} is not a folder", folder.string());
  std::map<std::string, std::string_view> texts = {{generated.name + ".hpp", generated.header},
                                                   {generated.name + ".cpp", generated.source},
                                                   {"CMakeLists.txt", generated.cmake}};
  for (const auto& [path, text] : texts) {
    refuse_foreign(folder / path);
  }
  texts.insert(generated.library.begin(), generated.library.end());

  // Everything is written aside first, and then only renamed. A program that has the old weights
  // mapped keeps them, and a file that did not change keeps its date, so it is not rebuilt.
  const ScratchFolder scratch(folder);
  std::vector<std::string> changed{generated.name + ".safetensors"};
  write_file(scratch.path() / changed.front(), generated.weights);
  for (const auto& [path, text] : texts) {
    if (fs::is_regular_file(folder / path) && map_file(folder / path).bytes == text) continue;
    write_file(scratch.path() / path, text);
    changed.push_back(path);
  }
  for (const std::string& path : changed) {
    if (fs::is_directory(folder / path)) refuse("{} is a folder", (folder / path).string());
    fs::create_directories((folder / path).parent_path());
  }
  for (const std::string& path : changed) {
    fs::rename(scratch.path() / path, folder / path);
  }
}

}  // namespace onnxconv::core
