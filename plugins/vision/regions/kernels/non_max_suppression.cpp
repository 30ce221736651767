#include "onnxconv/kernels/non_max_suppression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace onnxconv {
namespace {

struct Box {
  float left;
  float top;
  float right;
  float bottom;

  float area() const { return (right - left) * (bottom - top); }
};

struct Candidate {
  float score;
  int64_t index;

  // Of two equal scores, the earlier box is the better.
  bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

Box read_box(const float* box, bool centered) {
  if (centered) {
    return {box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2, box[1] + box[3] / 2};
  }
  return {std::min(box[1], box[3]), std::min(box[0], box[2]), std::max(box[1], box[3]),
          std::max(box[0], box[2])};
}

bool overlap(const Box& a, const Box& b, float threshold) {
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  if (std::min(width, height) <= 0) return false;
  const float shared = width * height;
  return shared / (a.area() + b.area() - shared) > threshold;
}

// The work on one class of one image.
struct Selection {
  const float* boxes;
  const float* scores;
  int64_t count;
  Candidate* heap;
  Box* kept;

  // Writes the chosen boxes' indices and gives their number. A heap sorts no further than it must.
  int64_t choose(int64_t* chosen, const SuppressionOptions& options) const {
    Candidate* end = heap;
    for (int64_t i = 0; i < count; ++i) {
      if (options.score_threshold ? scores[i] > *options.score_threshold : !std::isnan(scores[i])) {
        *end++ = {scores[i], i};
      }
    }
    std::make_heap(heap, end);
    int64_t found = 0;
    while (end != heap && found < options.max_per_class) {
      std::pop_heap(heap, end--);
      const Box box = read_box(boxes + 4 * end->index, options.centered);
      const auto hides = [&](const Box& other) {
        return overlap(box, other, options.iou_threshold);
      };
      if (std::any_of(kept, kept + found, hides)) continue;
      kept[found] = box;
      chosen[found++] = end->index;
    }
    return found;
  }
};

}  // namespace

Tensor<int64_t> non_max_suppression(Context& ctx, View<float> boxes, View<float> scores,
                                    const SuppressionOptions& options) {
  if (scores.rank() != 3 || boxes.shape() != Shape{scores.dim(0), scores.dim(2), 4}) {
    fail("NonMaxSuppression cannot match boxes of ", boxes.shape(), " with scores of ",
         scores.shape());
  }
  const int64_t classes = scores.dim(1);
  const int64_t count = scores.dim(2);
  const int64_t lists = scores.dim(0) * classes;
  const int64_t limit = std::clamp<int64_t>(options.max_per_class, 0, count);
  const Tensor<Candidate> heaps = ctx.allocate<Candidate>({ctx.threads(), count});
  const Tensor<Box> kept = ctx.allocate<Box>({ctx.threads(), limit});
  const Tensor<int64_t> chosen = ctx.allocate<int64_t>({lists, limit});
  const Tensor<int64_t> lengths = ctx.allocate<int64_t>({lists});
  ctx.parallel_for(lists, 5.0 * count, [&](int64_t begin, int64_t end, int thread) {
    for (int64_t list = begin; list < end; ++list) {
      const Selection selection{.boxes = boxes.data() + list / classes * count * 4,
                                .scores = scores.data() + list * count,
                                .count = count,
                                .heap = heaps.data() + thread * count,
                                .kept = kept.data() + thread * limit};
      lengths[list] = selection.choose(chosen.data() + list * limit, options);
    }
  });

  Tensor<int64_t> selected =
      ctx.allocate<int64_t>({std::accumulate(lengths.begin(), lengths.end(), int64_t{0}), 3});
  int64_t* row = selected.data();
  for (int64_t list = 0; list < lists; ++list) {
    for (int64_t i = 0; i < lengths[list]; ++i) {
      *row++ = list / classes;
      *row++ = list % classes;
      *row++ = chosen[list * limit + i];
    }
  }
  return selected;
}

}  // namespace onnxconv
