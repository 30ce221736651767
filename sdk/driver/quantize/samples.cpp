#include "sdk/driver/quantize/samples.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/runner/port_files.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver::quantize {
namespace {

namespace fs = std::filesystem;

constexpr size_t fewest_held_out = 4;
constexpr size_t most_held_out = 128;
constexpr size_t fewest_samples = 2 * fewest_held_out;

// What file managers, archivers and editors leave is no sample.
std::vector<fs::path> list_samples(const fs::path& folder) {
  if (!fs::is_directory(folder)) {
    core::refuse(
        "{} is no folder: --samples takes one that holds a folder or an .npz file for each "
        "sample",
        folder.string());
  }
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || name == "__MACOSX" || name == "__pycache__") continue;
    if (entry.is_directory() || core::has_extension(name, ".npz")) paths.push_back(entry);
  }
  std::ranges::sort(paths);
  return paths;
}

std::string fingerprint(const Data& inputs) {
  std::vector<std::string_view> parts;
  for (const Datum& datum : inputs) {
    for (const Array& array : datum.arrays) {
      parts.emplace_back(reinterpret_cast<const char*>(array.dims.data()),
                         array.dims.size() * sizeof(int64_t));
      parts.emplace_back(array.bytes);
      parts.insert(parts.end(), array.strings.begin(), array.strings.end());
    }
  }
  return cache_key(parts);
}

}  // namespace

Samples::Samples(const Settings& settings, const Converted& model)
    : settings_(settings), model_(model) {
  const std::vector<fs::path> all = list_samples(settings.samples);
  std::map<std::string, fs::path> distinct;
  for (Progress progress("reading samples", all.size()); const fs::path& path : all) {
    const Data inputs = read_from(path);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!holds_nan(inputs[i])) continue;
      core::refuse("{}: input {} holds a NaN: mend or remove this sample", path.string(),
                   core::quote(model.inputs[i].name));
    }
    distinct.emplace(fingerprint(inputs), path);
    progress.advance();
  }
  for (const auto& [key, path] : distinct) {
    paths_.push_back(path);
  }
  if (size() >= fewest_samples) return;
  core::refuse(
      "{} holds {} {}sample{}, which is too few: give at least {}, and better 64. Each is a folder "
      "of value files, or an .npz file",
      settings.samples.string(), size(), size() < all.size() ? "different " : "",
      size() == 1 ? "" : "s", fewest_samples);
}

size_t Samples::held_out() const { return std::clamp(size() / 4, fewest_held_out, most_held_out); }

Data Samples::read_from(const fs::path& path) const {
  const core::ScratchFolder scratch(settings_.scratch);
  const fs::path folder = settings_.unpack(path, scratch.path());
  try {
    return read_inputs(model_, folder);
  } catch (const core::ModelError& error) {
    throw core::ModelError(
        boost::replace_all_copy(std::string(error.what()), folder.string(), path.string()));
  }
}

}  // namespace onnxconv::driver::quantize
