// Changes to several files that take effect together.
#pragma once

#include <filesystem>
#include <map>
#include <string_view>
#include <vector>

namespace onnxconv::core {

/// Files are written aside and then only renamed, so a full disk changes nothing, no reader sees a
/// part of a file, and a program that has the old weights mapped keeps them.
class Staging {
 public:
  /// Creates the folders, waits for others who stage in them, and clears what a killed run left.
  explicit Staging(const std::vector<std::filesystem::path>& folders);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  /// Without a commit, it removes all that it made.
  ~Staging();

  /// `folder` is one of the constructor's.
  void write(const std::filesystem::path& folder, const std::filesystem::path& path,
             const std::vector<std::string_view>& pieces);
  void remove(const std::filesystem::path& file);
  /// Makes the changes in the order in which they were asked for.
  void commit();

 private:
  Staging() = default;
  void create_folder(const std::filesystem::path& folder);

  struct Step {
    /// Empty for a removal.
    std::filesystem::path staged;
    std::filesystem::path target;
  };

  /// The descriptor that locks each folder.
  std::map<std::filesystem::path, int> locks_;
  std::vector<std::filesystem::path> created_;
  std::vector<Step> steps_;
};

}  // namespace onnxconv::core
