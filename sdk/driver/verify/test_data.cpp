#include "sdk/driver/verify/test_data.hpp"

#include <algorithm>
#include <boost/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> folders_in(const fs::path& folder) {
  std::vector<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory()) folders.push_back(entry);
  }
  std::ranges::sort(folders);
  return folders;
}

void add_cases(const fs::path& folder, std::vector<fs::path>& models) {
  for (const char* name : {"model.onnx", "model.onnxtxt"}) {
    if (fs::exists(folder / name)) return models.push_back(folder / name);
  }
  for (const fs::path& inner : folders_in(folder)) {
    if (!inner.filename().string().starts_with('.')) add_cases(inner, models);
  }
}

}  // namespace

std::vector<fs::path> find_cases(const fs::path& path) {
  if (!fs::exists(path)) core::refuse("{} does not exist", path.string());
  const fs::path absolute = fs::absolute(path);
  if (!fs::is_directory(path)) return {absolute};
  std::vector<fs::path> models;
  add_cases(absolute, models);
  if (models.empty()) core::refuse("there is no model.onnx in {} or below it", path.string());
  return models;
}

std::vector<fs::path> find_data_sets(const fs::path& model) {
  std::vector<fs::path> folders = folders_in(model.parent_path());
  std::erase_if(folders, [](const fs::path& folder) {
    return !folder.filename().string().starts_with("test_data_set_");
  });
  // So that 10 follows 9.
  std::ranges::stable_sort(folders, {}, [](const fs::path& path) { return path.native().size(); });
  return folders;
}

CaseSettings read_settings(const fs::path& folder, CaseSettings settings) {
  const fs::path file = folder / "data.json";
  if (!fs::exists(file)) return settings;
  try {
    const boost::json::value parsed = boost::json::parse(core::map_file(file).bytes);
    for (const auto& [key, value] : parsed.as_object()) {
      if (key == "rtol") settings.tolerance.relative = value.to_number<double>();
      if (key == "atol") settings.tolerance.absolute = value.to_number<double>();
      if (key == "max_error") settings.tolerance.max_error = value.to_number<double>();
      if (key == "options") settings.options = value_to<std::vector<std::string>>(value);
    }
  } catch (const boost::system::system_error& error) {
    core::refuse("{} is not valid: {}", file.string(), error.code().message());
  }
  return settings;
}

}  // namespace onnxconv::driver
