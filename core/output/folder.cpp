#include "core/output/folder.hpp"

#include <fmt/ranges.h>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/output/staging.hpp"

namespace onnxconv::core {
namespace {

namespace fs = std::filesystem;

std::string foreign(const fs::path& file) {
  return fmt::format("{} exists and onnxconv did not write it: move it, or write elsewhere",
                     file.string());
}

void refuse_losses(const Changes& changes, const fs::path& folder, const fs::path& weights,
                   bool force) {
  if (!changes.manifest_problem.empty() && !force) {
    refuse("{}. --force writes a new one", changes.manifest_problem);
  }
  std::vector<std::string> problems;
  const auto add = [&](const Change& change, const char* fate) {
    if (change.found == Found::foreign) problems.push_back(foreign(folder / change.path));
    if (change.found != Found::edited || force) return;
    problems.push_back(fmt::format(
        "{} {}: --force {} it", (folder / change.path).string(),
        changes.old_manifest.empty() ? "may have been edited (no manifest tells)" : "was edited",
        fate));
  };
  for (const Change& change : changes.writes) {
    add(change, "overwrites");
  }
  for (const Change& change : changes.removals) {
    add(change, "removes");
  }
  if (changes.weights == Found::foreign) problems.push_back(foreign(weights));
  if (!problems.empty()) refuse("{}", fmt::join(problems, "\n"));
}

bool holds(const fs::path& file, const std::vector<std::string_view>& pieces) {
  const MappedFile mapped = map_file(file);
  std::string_view rest = mapped.bytes;
  for (const std::string_view piece : pieces) {
    if (!rest.starts_with(piece)) return false;
    rest.remove_prefix(piece.size());
  }
  return rest.empty();
}

}  // namespace

void write_folder(const Generated& generated, const Destination& destination, bool force) {
  const fs::path& folder = destination.folder;
  const fs::path weights = destination.weights_file(generated);
  Staging staging({folder, fs::absolute(weights).parent_path()});
  const Changes changes = find_changes(generated, destination);
  refuse_losses(changes, folder, weights, force);

  // If the process dies between two renames, this manifest vouches for the files on both sides.
  Manifest both = changes.old_manifest;
  both.insert(changes.new_manifest.begin(), changes.new_manifest.end());
  staging.write(folder, manifest_path, {print_manifest(both)});
  staging.write(fs::absolute(weights).parent_path(), weights.filename(), generated.weights);
  // A source file that did not change keeps its date, so it is not rebuilt.
  const std::map<std::string, std::string_view> texts = source_files(generated);
  for (const Change& change : changes.writes) {
    staging.write(folder, change.path, {texts.at(change.path)});
  }
  for (const Change& change : changes.removals) {
    staging.remove(folder / change.path);
  }
  staging.write(folder, manifest_path, {print_manifest(changes.new_manifest)});
  staging.commit();
}

void refuse_foreign_weights(const fs::path& file) {
  if (find_weights(file) == Found::foreign) refuse("{}", foreign(file));
}

void refuse_file_without(const fs::path& file, std::string_view mark) {
  if (fs::exists(file) && map_file(file).bytes.find(mark) == std::string_view::npos) {
    refuse("{}", foreign(file));
  }
}

Staleness check_folder(const Generated& generated, const Destination& destination) {
  const Changes changes = find_changes(generated, destination);
  Staleness result;
  const auto add = [&](const fs::path& file, const char* state) {
    result.differences.push_back(fmt::format("{} {}", file.string(), state));
  };
  const auto state_of = [](Found found) {
    if (found == Found::nothing) return "is missing";
    return found == Found::ours ? "is out of date" : "is not as onnxconv wrote it";
  };
  if (!fs::exists(destination.folder)) {
    add(destination.folder, "is missing");
    return result;
  }
  for (const Change& change : changes.writes) {
    add(destination.folder / change.path, state_of(change.found));
  }
  for (const Change& change : changes.removals) {
    add(destination.folder / change.path, "is left over from an earlier conversion");
  }
  if (!changes.manifest_problem.empty()) {
    result.differences.push_back(changes.manifest_problem);
  } else if (changes.old_manifest != changes.new_manifest) {
    add(destination.folder / manifest_path,
        state_of(changes.old_manifest.empty() ? Found::nothing : Found::ours));
  }
  const fs::path weights = destination.weights_file(generated);
  result.weights_unchecked = changes.weights == Found::nothing && destination.weights.empty();
  if (!result.weights_unchecked &&
      (changes.weights != Found::ours || !holds(weights, generated.weights))) {
    add(weights, state_of(changes.weights));
  }
  return result;
}

}  // namespace onnxconv::core
