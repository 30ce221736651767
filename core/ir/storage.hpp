// The memory of the constants that a conversion makes, such as packed weights.
#pragma once

#include <cstddef>
#include <memory>

namespace onnxconv::core {

/// The first half gigabyte is ordinary memory. The rest maps temporary files that have no name, so
/// that the system can write it out, and a model may be larger than the memory.
class Storage {
 public:
  /// Zeroed bytes, which are never null.
  std::shared_ptr<void> allocate(size_t size);

 private:
  std::shared_ptr<void> chunk_;
  size_t chunk_size_ = 0;
  size_t used_ = 0;
  size_t total_ = 0;
};

}  // namespace onnxconv::core
