// Reading and writing whole files, with errors that name them.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace onnxconv::core {

struct MappedFile {
  std::string_view bytes;
  /// Keeps the bytes valid.
  std::shared_ptr<const void> mapping;
};

MappedFile map_file(const std::filesystem::path& file);

/// Whether a file's name ends in this extension, in small letters or in capitals.
bool has_extension(const std::filesystem::path& file, std::string_view extension);

/// Whether the bytes are what Git LFS checks out in place of a file that it has not fetched.
bool is_lfs_pointer(std::string_view bytes);

/// Writes the pieces, one after another, creating the folder if need be.
void write_file(const std::filesystem::path& file, std::span<const std::string_view> pieces);
void write_file(const std::filesystem::path& file, std::string_view text);

/// A new folder with a unique name, removed with all that is in it at the end of the scope.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace onnxconv::core
