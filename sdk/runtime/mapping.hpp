// Files in memory, through the operating system's own interface. On Windows a path is UTF-8.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace onnxconv {

/// A file's bytes, which stay in memory as long as a copy of `start` exists.
struct Mapping {
  std::shared_ptr<const void> start;
  size_t size = 0;
};

/// Maps a weights file for reading. Fails if it is empty.
Mapping map_weights(const std::string& path);

class ReadProgress {
 public:
  /// Gets the memory for a whole file, and how many bytes at its end are yet to be read.
  virtual void advance(std::span<const std::byte> bytes, size_t missing) = 0;

 protected:
  ~ReadProgress() = default;
};

/// Reads a weights file into memory of its own, and reports each piece while that is in the cache.
/// The first holds the start of the header. Fails if the file is empty.
Mapping copy_weights(const std::string& path, ReadProgress& progress);

}  // namespace onnxconv
