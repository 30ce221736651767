#include "core/output/changes.hpp"

#include <algorithm>

#include "core/emit/emit.hpp"
#include "core/error.hpp"
#include "core/files.hpp"

namespace onnxconv::core {
namespace {

namespace fs = std::filesystem;

// A link could lead out of the folder. One in the last place is harmless, since renaming and
// removing act on the link itself.
bool is_behind_link(const fs::path& folder, const fs::path& path) {
  for (fs::path up = path.parent_path(); !up.empty(); up = up.parent_path()) {
    if (fs::is_symlink(folder / up)) return true;
  }
  return false;
}

void refuse_links(const fs::path& folder, const fs::path& path) {
  if (is_behind_link(folder, path)) {
    refuse("{} is reached through a link, but must lie in the folder itself: remove the link",
           (folder / path).string());
  }
}

bool looks_generated(const std::string& path, std::string_view text) {
  return path.starts_with("onnxconv/") ||
         text.substr(0, text.find('\n')).find(generated_by) != std::string_view::npos;
}

void read_manifest(const fs::path& folder, Changes& changes) {
  const fs::path file = folder / manifest_path;
  refuse_links(folder, manifest_path);
  if (!fs::exists(file)) return;
  const MappedFile old = map_file(file);
  try {
    changes.old_manifest = parse_manifest(old.bytes);
  } catch (const ModelError& error) {
    changes.manifest_problem = fmt::format("{} is damaged: {}", file.string(), error.what());
  }
}

void add_write(const fs::path& folder, const std::string& path, std::string_view text,
               Changes& changes) {
  const std::string stamp = stamp_of(text);
  changes.new_manifest.emplace(path, stamp);
  refuse_links(folder, path);
  if (!fs::is_regular_file(folder / path)) {
    changes.writes.push_back({path, fs::exists(folder / path) ? Found::foreign : Found::nothing});
    return;
  }
  const MappedFile old = map_file(folder / path);
  if (old.bytes == text) return;
  const std::string old_stamp = stamp_of(old.bytes);
  if (old_stamp == stamp) return;
  const auto entry = changes.old_manifest.lower_bound({path, ""});
  const bool listed = entry != changes.old_manifest.end() && entry->first == path;
  Found found = listed || looks_generated(path, old.bytes) ? Found::edited : Found::foreign;
  if (changes.old_manifest.contains({path, old_stamp})) found = Found::ours;
  changes.writes.push_back({path, found});
}

// Anyone can write a manifest, so its word alone never gets a file removed.
Found find_leftover(const fs::path& folder, const std::string& path, const Manifest& manifest) {
  if (is_behind_link(folder, path) || !fs::is_regular_file(folder / path)) return Found::foreign;
  if (manifest.contains({path, std::string(weights_stamp)})) return find_weights(folder / path);
  const MappedFile old = map_file(folder / path);
  if (!looks_generated(path, old.bytes)) return Found::foreign;
  return manifest.contains({path, stamp_of(old.bytes)}) ? Found::ours : Found::edited;
}

}  // namespace

Found find_weights(const fs::path& file) {
  if (!fs::exists(file)) return Found::nothing;
  if (!fs::is_regular_file(file)) return Found::foreign;
  const MappedFile old = map_file(file);
  // What stands in for weights that were not fetched holds nothing that could be lost.
  if (old.bytes.empty() || is_lfs_pointer(old.bytes)) return Found::nothing;
  const std::string_view header = old.bytes.substr(std::min(sizeof(uint64_t), old.bytes.size()));
  return header.starts_with(R"({"__metadata__":{"onnxconv_format")") ? Found::ours : Found::foreign;
}

Changes find_changes(const Generated& generated, const Destination& destination) {
  const fs::path& folder = destination.folder;
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    refuse("{} is not a folder", folder.string());
  }
  Changes changes;
  read_manifest(folder, changes);
  const fs::path weights = fs::weakly_canonical(fs::absolute(destination.weights_file(generated)));
  const auto is_weights = [&](std::string_view path) {
    return fs::weakly_canonical(fs::absolute(folder / path)) == weights;
  };
  std::set<std::string> settled{std::string(manifest_path)};
  for (const auto& [path, text] : source_files(generated)) {
    add_write(folder, path, text, changes);
    settled.insert(path);
  }
  if (std::ranges::any_of(settled, is_weights)) {
    refuse("--weights names {}, which is one of the source files", destination.weights.string());
  }
  // Listed wherever the weights go, so that the folder does not depend on --weights.
  changes.new_manifest.emplace(generated.name + ".safetensors", weights_stamp);
  changes.weights = find_weights(weights);
  for (const auto& [path, stamp] : changes.old_manifest) {
    if (!settled.insert(path).second) continue;
    const Found found = find_leftover(folder, path, changes.old_manifest);
    if ((found == Found::ours || found == Found::edited) && !is_weights(path)) {
      changes.removals.push_back({path, found});
    }
  }
  return changes;
}

}  // namespace onnxconv::core
