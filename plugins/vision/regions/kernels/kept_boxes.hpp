// The boxes that suppression has kept so far, arranged so that a new one meets few of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::detail {

struct Box {
  float left;
  float top;
  float right;
  float bottom;

  float area() const { return (right - left) * (bottom - top); }
};

/// Boxes lie in strips by their left sides, and each side in an array of its own. Exporters
/// suppress all classes in one call by moving each aside, so most strips are out of a box's reach.
class KeptBoxes {
 public:
  static constexpr int64_t most_strips = 256;

  static int64_t floats_needed(int64_t boxes) { return 4 * boxes + 2 * most_strips; }
  static constexpr int64_t integers_needed = 2 * most_strips + 1;

  /// Makes room for any of the `boxes`, of which at most `limit` will be kept.
  KeptBoxes(std::span<const Box> boxes, int64_t limit, float* floats, int64_t* integers)
      : strips_(std::clamp<int64_t>(min_dim(std::ssize(boxes), limit) / 64, 1, most_strips)),
        room_(std::ssize(boxes)),
        sides_(floats),
        lefts_(floats + 4 * room_),
        rights_(lefts_ + most_strips),
        begins_(integers),
        ends_(integers + most_strips + 1) {
    float last = -infinity;
    for (const Box& box : boxes) {
      origin_ = std::min(origin_, box.left);
      last = std::max(last, box.left);
    }
    density_ = static_cast<float>(strips_) / (last - origin_);
    std::fill_n(begins_, strips_ + 1, 0);
    for (const Box& box : boxes) {
      ++begins_[strip_of(box) + 1];
    }
    std::partial_sum(begins_, begins_ + strips_ + 1, begins_);
    std::copy_n(begins_, strips_, ends_);
    std::fill_n(lefts_, most_strips, infinity);
    std::fill_n(rights_, most_strips, -infinity);
  }

  void add(const Box& box) {
    const int64_t strip = strip_of(box);
    float* const place = sides_ + ends_[strip]++;
    place[0] = box.left;
    place[room_] = box.top;
    place[2 * room_] = box.right;
    place[3 * room_] = box.bottom;
    lefts_[strip] = std::min(lefts_[strip], box.left);
    rights_[strip] = std::max(rights_[strip], box.right);
  }

  /// Whether any shares more than this part of its union with the box.
  bool hide(const Box& box, float threshold) const {
    for (int64_t first = 0; first < strips_; first += Floats::size) {
      if (!any(Floats::load(lefts_ + first) < box.right &&
               Floats::load(rights_ + first) > box.left))
        continue;
      for (int64_t strip = first; strip < min_dim(first + Floats::size, strips_); ++strip) {
        if (lefts_[strip] < box.right && rights_[strip] > box.left &&
            strip_hides(strip, box, threshold)) {
          return true;
        }
      }
    }
    return false;
  }

 private:
  using Floats = simd::Floats;
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  int64_t strip_of(const Box& box) const {
    return std::clamp<int64_t>(truncate_within_range<int32_t>((box.left - origin_) * density_), 0,
                               strips_ - 1);
  }

  bool strip_hides(int64_t strip, const Box& box, float threshold) const {
    for (int64_t first = begins_[strip]; first < ends_[strip]; first += Floats::size) {
      // The lanes past the end are empty boxes.
      const simd::LastStep at{first, min_dim(ends_[strip] - first, Floats::size)};
      const Floats left = at.load(sides_);
      const Floats top = at.load(sides_ + room_);
      const Floats right = at.load(sides_ + 2 * room_);
      const Floats bottom = at.load(sides_ + 3 * room_);
      const Floats width = simd::min(right, box.right) - simd::max(left, box.left);
      const Floats height = simd::min(bottom, box.bottom) - simd::max(top, box.top);
      const Floats shared = width * height;
      const Floats both = box.area() + (right - left) * (bottom - top) - shared;
      if (any(width > 0.0F && height > 0.0F && shared / both > threshold)) return true;
    }
    return false;
  }

  int64_t strips_;
  int64_t room_;
  float origin_ = infinity;
  float density_ = 0;
  float* sides_;
  // For each strip: how far its boxes reach, and where they lie.
  float* lefts_;
  float* rights_;
  int64_t* begins_;
  int64_t* ends_;
};

}  // namespace onnxconv::detail
