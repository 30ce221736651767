// Files in memory. This is the runtime's only use of the operating system's own interface.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace onnxconv {

/// A file's bytes, which stay mapped as long as a copy of `start` exists.
struct Mapping {
  std::shared_ptr<const void> start;
  size_t size = 0;
};

/// Maps a weights file for reading. Fails if it is empty. On Windows the path is UTF-8.
Mapping map_weights(const std::string& path);

}  // namespace onnxconv
