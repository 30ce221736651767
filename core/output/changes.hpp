// How a folder on disk differs from what a conversion gave.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/emit/generated.hpp"
#include "core/output/manifest.hpp"

namespace onnxconv::core {

/// Where the result of a conversion goes.
struct Destination {
  std::filesystem::path folder;
  /// Empty for NAME.safetensors in the folder.
  std::filesystem::path weights{};

  std::filesystem::path weights_file(const Generated& generated) const {
    return weights.empty() ? folder / (generated.name + ".safetensors") : weights;
  }
};

/// What stands where a file belongs.
enum class Found : uint8_t {
  nothing,
  /// What onnxconv wrote there earlier.
  ours,
  /// A generated file that the manifest does not vouch for.
  edited,
  foreign
};

struct Change {
  /// In the folder.
  std::string path;
  Found found;
};

struct Changes {
  /// The source files that are missing or differ, other than by their line ends.
  std::vector<Change> writes;
  /// The files of an earlier conversion that this one lacks. None is foreign.
  std::vector<Change> removals;
  Found weights = Found::nothing;
  Manifest old_manifest;
  Manifest new_manifest;
  /// Why the old manifest could not be read. It then counts as empty.
  std::string manifest_problem;
};

/// What stands where a weights file belongs. It never counts as edited.
Found find_weights(const std::filesystem::path& file);

/// Only reads. Refuses a folder that is none, or in which a file would be reached through a link.
Changes find_changes(const Generated& generated, const Destination& destination);

}  // namespace onnxconv::core
