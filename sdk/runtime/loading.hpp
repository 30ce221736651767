// Each generated folder has a copy of this file, which #pragma once would take for another.
#ifndef ONNXCONV_RUNTIME_LOADING_HPP
#define ONNXCONV_RUNTIME_LOADING_HPP

namespace onnxconv {

/// How a model gets the bytes of its weights file.
enum class Loading {
  /// Into memory of its own, so that nothing that later happens to the file matters.
  copy,
  /// As a mapping, so that processes share the memory. Nothing may write to the file while the
  /// model lives: replace it only by renaming another over it.
  map,
};

}  // namespace onnxconv

#endif
