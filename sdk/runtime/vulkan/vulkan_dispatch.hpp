// What a kernel says to run a shader.
// Each generated folder has a copy of this file, which #pragma once would take for another.
#ifndef ONNXCONV_RUNTIME_VULKAN_DISPATCH_HPP
#define ONNXCONV_RUNTIME_VULKAN_DISPATCH_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "onnxconv/runtime/vulkan_tensor.hpp"

namespace onnxconv::vulkan {

/// A compiled shader, which must live as long as the call. By default there is none.
struct Shader {
  std::span<const uint32_t> words;
  uint64_t hash = 0;

  bool present() const { return !words.empty(); }
};

template <size_t Size>
struct Spirv {
  std::array<uint32_t, Size> words;
  uint64_t hash;

  constexpr operator Shader() const { return {words, hash}; }
};

/// Holds the words of a shader. The build makes NAME.comp.inc, which lists them, of NAME.comp.
template <size_t Size>
constexpr Spirv<Size> spirv(const uint32_t (&words)[Size]) {
  Spirv<Size> result{{}, Size};
  uint32_t* kept = result.words.data();
  for (const uint32_t word : words) {
    *kept++ = word;
    result.hash = (result.hash ^ result.hash >> 29 ^ word) * 0x9e3779b97f4a7c15U;
  }
  return result;
}

/// An `int` among a shader's parameters.
struct Int {
  Int() = default;
  Int(int64_t number) : value(static_cast<int32_t>(number)) {
    if (value != number) fail("a shader counts in 32 bits, which cannot hold ", number);
  }

  int32_t value = 0;
};

/// An `int name[max_rank]` among them, with zeros past the list's end.
struct AxisInts {
  AxisInts() = default;
  AxisInts(const Shape& list) {
    for (int i = 0; i < list.size(); ++i) {
      values[static_cast<size_t>(i)] = list[i];
    }
  }

  std::array<Int, max_rank> values{};
};

/// The tensors that a shader binds. It borrows them, for the one expression that dispatches.
class Bindings {
 public:
  struct Borrowed {
    Borrowed(const AnyView& tensor) : view(&tensor) {}
    const AnyView* view;
  };
  static constexpr size_t capacity = 16;

  Bindings() = default;
  Bindings(std::initializer_list<Borrowed> tensors) {
    for (const Borrowed tensor : tensors) {
      push_back(*tensor.view);
    }
  }

  void push_back(const AnyView& tensor) {
    if (size_ == capacity) fail("a shader can read or write at most 16 tensors");
    views_[size_++] = &tensor;
  }
  std::span<const AnyView* const> views() const { return {views_.data(), size_}; }

 private:
  std::array<const AnyView*, capacity> views_{};
  size_t size_ = 0;
};

struct Dispatch {
  Shader shader;
  /// The int, uint or bool with each constant_id from 1 on. Each choice makes a pipeline, so no
  /// size of an input belongs here.
  Ints constants{};
  /// How many workgroups run, which `group_index()` counts. With none, nothing does.
  int64_t groups = 0;
  /// The invocations of each, at most Limits::workgroup. 0 is that.
  int workgroup = 0;
  /// Whether each subgroup must have all the lanes of Limits::subgroup, as cooperative matrices
  /// need. The workgroup must be a multiple of that, and may then be as small as one subgroup.
  bool has_full_subgroups = false;
  /// The bindings from 1 on: first those that it writes, and perhaps reads, and then those that it
  /// only reads. It must not touch one that is absent or empty.
  Bindings writes{};
  Bindings reads{};
};

}  // namespace onnxconv::vulkan

#endif
