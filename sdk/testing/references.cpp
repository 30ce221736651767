#include "sdk/testing/references.hpp"

#include "core/files.hpp"
#include "sdk/driver/data/proto_files.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/system/process.hpp"
#include "sdk/testing/programs.hpp"

// Written by _onnxconv_embed.
extern const oc_kernel onnxconv_reference_files[];  // NOLINT(modernize-avoid-c-arrays)

namespace onnxconv::testing {
namespace {

namespace fs = std::filesystem;

const char* script() { return onnxconv_reference_files[0].text.data; }

std::string key_of(const fs::path& data_set) {
  std::vector<core::MappedFile> files{core::map_file(data_set.parent_path() / "model.onnx")};
  for (size_t i = 0; fs::exists(driver::data_file(data_set, "input", i)); ++i) {
    files.push_back(core::map_file(driver::data_file(data_set, "input", i)));
  }
  std::vector<std::string_view> ingredients{python_program(), script()};
  for (const core::MappedFile& file : files) {
    ingredients.push_back(file.bytes);
  }
  return driver::cache_key(ingredients);
}

// The script leaves a folder of outputs in each data set, or a file of what went wrong.
std::string collect(const fs::path& data_set, const driver::Finished& python) {
  const std::string key = key_of(data_set);
  if (!driver::is_cached(key) && !fs::exists(data_set / "outputs")) {
    const fs::path errors = data_set / "errors.txt";
    return "there is no reference: " +
           (fs::exists(errors) ? std::string(core::map_file(errors).bytes) : python.describe());
  }
  const auto keep = [&](const fs::path& target) { fs::copy(data_set / "outputs", target); };
  fs::copy(driver::cached(key, "outputs", keep), data_set);
  return "";
}

}  // namespace

std::vector<std::string> add_references(const std::vector<fs::path>& data_sets) {
  driver::Words missing;
  for (const fs::path& data_set : data_sets) {
    if (!driver::is_cached(key_of(data_set))) missing.push_back(data_set);
  }
  driver::Finished python;
  if (!missing.empty()) {
    using driver::operator+;
    python = driver::run_process(driver::Words{python_program(), "-I", "-c", script()} + missing);
  }
  std::vector<std::string> failures;
  failures.reserve(data_sets.size());
  for (const fs::path& data_set : data_sets) {
    failures.push_back(collect(data_set, python));
  }
  return failures;
}

}  // namespace onnxconv::testing
