// A check of two sizes that only the inputs settle.
#pragma once

#include "onnxconv/kernels/if_equal.hpp"
#include "onnxconv/kernels/vulkan_words.hpp"

namespace onnxconv::vulkan {

template <class T>
View<T> if_equal(View<T> x, int64_t a, int64_t b, const char* what) {
  onnxconv::if_equal(moves::outline(x), a, b, what);
  return x;
}

}  // namespace onnxconv::vulkan
