#include "onnxconv/kernels/non_max_suppression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "onnxconv/kernels/kept_boxes.hpp"
#include "onnxconv/kernels/ranking.hpp"

namespace onnxconv {
namespace {

using detail::Box;
using detail::KeptBoxes;

Box read_box(const float* box, bool centered) {
  if (centered) {
    return {box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2, box[1] + box[3] / 2};
  }
  return {std::min(box[1], box[3]), std::min(box[0], box[2]), std::max(box[1], box[3]),
          std::max(box[0], box[2])};
}

// The work on one class of one image, and its memory.
struct Selection {
  const float* boxes;
  const float* scores;
  int64_t count;
  Ranked* ranked;
  Box* candidates;
  float* floats;
  int64_t* integers;

  // Writes the chosen boxes' indices and gives their number. Of two equal scores, the earlier wins.
  int64_t choose(int64_t* chosen, const SuppressionOptions& options) const {
    size_t size = 0;
    for (int64_t i = 0; i < count; ++i) {
      if (options.score_threshold ? scores[i] > *options.score_threshold : !std::isnan(scores[i])) {
        candidates[size] = read_box(boxes + 4 * i, options.centered);
        ranked[size++] = {descending_key(scores[i]), static_cast<uint32_t>(i)};
      }
    }
    if (size == 0) return 0;
    sort_ranked(ranked, static_cast<int64_t>(size), ranked + count);
    KeptBoxes kept({candidates, size}, options.max_per_class, floats, integers);
    int64_t found = 0;
    for (size_t i = 0; i < size && found < options.max_per_class; ++i) {
      const Box box = read_box(boxes + 4 * int64_t{ranked[i].index}, options.centered);
      if (kept.hide(box, options.iou_threshold)) continue;
      kept.add(box);
      chosen[found++] = ranked[i].index;
    }
    return found;
  }
};

}  // namespace

ONNXCONV_SHARED Tensor<int64_t> non_max_suppression(Context& ctx, View<float> boxes,
                                                    View<float> scores,
                                                    const SuppressionOptions& options) {
  if (scores.rank() != 3 || boxes.shape() != Shape{scores.dim(0), scores.dim(2), 4}) {
    fail("NonMaxSuppression cannot match boxes of ", boxes.shape(), " with scores of ",
         scores.shape());
  }
  const int64_t classes = scores.dim(1);
  const int64_t count = scores.dim(2);
  const int64_t lists = scores.dim(0) * classes;
  const int64_t limit = std::clamp<int64_t>(options.max_per_class, 0, count);
  if (count > UINT32_MAX) fail("NonMaxSuppression cannot number ", count, " boxes");
  const auto ranked = ctx.allocate<Ranked>({ctx.threads(), 2 * count});
  const auto candidates = ctx.allocate<Box>({ctx.threads(), count});
  const auto floats = ctx.allocate<float>({ctx.threads(), KeptBoxes::floats_needed(count)});
  const auto integers = ctx.allocate<int64_t>({ctx.threads(), KeptBoxes::integers_needed});
  const Tensor<int64_t> chosen = ctx.allocate<int64_t>({lists, limit});
  const Tensor<int64_t> lengths = ctx.allocate<int64_t>({lists});
  ctx.parallel_for(lists, 5.0 * count, [&](int64_t begin, int64_t end, int thread) {
    for (int64_t list = begin; list < end; ++list) {
      const Selection selection{.boxes = boxes.data() + list / classes * count * 4,
                                .scores = scores.data() + list * count,
                                .count = count,
                                .ranked = ranked.data() + thread * ranked.dim(1),
                                .candidates = candidates.data() + thread * count,
                                .floats = floats.data() + thread * floats.dim(1),
                                .integers = integers.data() + thread * integers.dim(1)};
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
