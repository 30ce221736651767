// The free ranges of one chunk of an arena.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "onnxconv/runtime/pages.hpp"

namespace onnxconv::detail {

/// Finds the first range that fits in a number of steps that is logarithmic in that of the ranges,
/// and reads no memory that is in use. It is a treap, ordered by address, whose nodes lie at the
/// start of their ranges. So each start and size must be a multiple of `record_size`.
class Holes {
 public:
  static constexpr size_t record_size = 64;

  size_t largest() const { return largest(root_); }

  /// Takes the start of the first range of at least `size` bytes. There must be one.
  std::byte* take(size_t size) { return take(root_, size); }

  /// Adds a range, and joins it to those that it touches.
  ONNXCONV_READS_POISON void add(std::byte* start, size_t size) {
    Hole* before = nullptr;
    Hole* after = nullptr;
    for (Hole* hole = root_; hole != nullptr;) {
      if (start < start_of(hole)) {
        after = hole;
        hole = hole->left;
      } else {
        before = hole;
        hole = hole->right;
      }
    }
    const bool joins_after = after != nullptr && start + size == start_of(after);
    if (joins_after) size += after->size;
    if (before != nullptr && start_of(before) + before->size == start) {
      if (joins_after) erase(root_, after);
      grow(before, start_of(before), before->size + size);
    } else if (joins_after) {
      grow(after, start, size);
    } else {
      insert(start, size);
    }
  }

  /// Calls `visit(start, size)` for each range. It must leave the first `record_size` bytes alone.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each(root_, visit);
  }

 private:
  struct Hole {
    size_t size;
    size_t largest;  // of this hole and those below it
    Hole* left;
    Hole* right;
    uint32_t priority;
  };
  static_assert(sizeof(Hole) <= record_size);

  static std::byte* start_of(Hole* hole) { return reinterpret_cast<std::byte*>(hole); }
  static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

  ONNXCONV_READS_POISON static size_t largest(const Hole* hole) {
    return hole != nullptr ? hole->largest : 0;
  }

  ONNXCONV_READS_POISON static Hole* update(Hole* hole) {
    hole->largest = larger(hole->size, larger(largest(hole->left), largest(hole->right)));
    return hole;
  }

  // Member by member, since the sanitizer checks each memcpy.
  ONNXCONV_READS_POISON static Hole* place(std::byte* start, size_t size, Hole* left, Hole* right,
                                           uint32_t priority) {
    auto* hole = new (start) Hole;
    hole->size = size;
    hole->left = left;
    hole->right = right;
    hole->priority = priority;
    return update(hole);
  }

  // A hash and no random number, so that a repeated call takes the same branches.
  static uint32_t priority_of(const std::byte* start) {
    auto bits = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(start) / record_size);
    bits *= 0x9e3779b1U;
    return (bits ^ (bits >> 15)) * 0x85ebca6bU;
  }

  ONNXCONV_READS_POISON static std::byte* take(Hole*& link, size_t size) {
    Hole* hole = link;
    const bool fits_left = largest(hole->left) >= size;
    if (fits_left || hole->size < size) {
      std::byte* start = take(fits_left ? hole->left : hole->right, size);
      update(hole);
      return start;
    }
    const size_t rest = hole->size - size;
    link = rest == 0 ? join(hole->left, hole->right)
                     : place(start_of(hole) + size, rest, hole->left, hole->right, hole->priority);
    return start_of(hole);
  }

  // One tree of two, of which `left` has the lower addresses.
  ONNXCONV_READS_POISON static Hole* join(Hole* left, Hole* right) {
    if (left == nullptr || right == nullptr) return left != nullptr ? left : right;
    if (left->priority > right->priority) {
      left->right = join(left->right, right);
      return update(left);
    }
    right->left = join(left, right->left);
    return update(right);
  }

  // Two trees of one: the holes before `at`, and those after it.
  ONNXCONV_READS_POISON static void split(Hole* hole, std::byte* at, Hole*& left, Hole*& right) {
    if (hole == nullptr) {
      left = right = nullptr;
    } else if (start_of(hole) < at) {
      split(hole->right, at, hole->right, right);
      left = update(hole);
    } else {
      split(hole->left, at, left, hole->left);
      right = update(hole);
    }
  }

  ONNXCONV_READS_POISON static void erase(Hole*& link, Hole* target) {
    if (link == target) {
      link = join(target->left, target->right);
    } else {
      erase(target < link ? link->left : link->right, target);
      update(link);
    }
  }

  // The link below `hole` on the way to `start`, where a range of `size` is about to be.
  ONNXCONV_READS_POISON static Hole** descend(Hole* hole, const std::byte* start, size_t size) {
    hole->largest = larger(hole->largest, size);
    return start < start_of(hole) ? &hole->left : &hole->right;
  }

  ONNXCONV_READS_POISON void grow(Hole* hole, std::byte* start, size_t size) {
    Hole** link = &root_;
    while (*link != hole) {
      link = descend(*link, start, size);
    }
    *link = place(start, size, hole->left, hole->right, hole->priority);
  }

  ONNXCONV_READS_POISON void insert(std::byte* start, size_t size) {
    const uint32_t priority = priority_of(start);
    Hole** link = &root_;
    while (*link != nullptr && (*link)->priority > priority) {
      link = descend(*link, start, size);
    }
    Hole* left = nullptr;
    Hole* right = nullptr;
    split(*link, start, left, right);
    *link = place(start, size, left, right, priority);
  }

  template <class Visit>
  ONNXCONV_READS_POISON static void for_each(Hole* hole, const Visit& visit) {
    for (; hole != nullptr; hole = hole->right) {
      for_each(hole->left, visit);
      visit(start_of(hole), hole->size);
    }
  }

  Hole* root_ = nullptr;
};

}  // namespace onnxconv::detail
