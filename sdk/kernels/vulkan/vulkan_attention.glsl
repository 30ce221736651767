// What the shaders of attention share: the operands, the score of a query and a key, and a softmax
// that meets the keys a few at a time.
#ifndef ONNXCONV_ATTENTION_GLSL
#define ONNXCONV_ATTENTION_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_math.glsl"

// Whether the sizes of the heads are multiples of four.
layout(constant_id = 1) const bool in_fours = false;
layout(constant_id = 2) const bool has_softcap = false;
layout(constant_id = 3) const bool has_bias = false;
layout(constant_id = 4) const bool has_keep = false;
layout(constant_id = 5) const bool has_mask = false;
// A workgroup computes a slab of the result's columns: `parts` times `width` vectors of four.
layout(constant_id = 6) const int width = 8;
layout(constant_id = 7) const int parts = 1;

struct Rows {
  int offset, batch_stride, head_stride, stride;
};

struct Term {
  int period, batch_stride, head_stride, query_stride, key_stride;
};

PARAMETERS {
  Rows query, key, value, result;
  Term bias, keep, mask;
  int heads;
  int sharing_heads;  // the query heads to each head of keys
  int queries;
  int size;
  int value_size;
  int covered_keys;  // no query sees a key past these
  int past;          // the keys before the position of the first query
  int left_window;   // negative for all
  int right_window;
  int has_key_lengths;
  int has_sinks;
  int zero_rows;
  float scale;
  float softcap;
  float fill;
  int slabs;
} p;

WRITES(1, float, result);
READS(5, float, bias);
READS(6, uint8_t, keep);
READS(7, float, mask);
READS(8, float, sinks);
READS(9, int64_t, key_lengths);

// An operand, with `read_NAME(row, column)` for four elements of the row that starts at `row`.
// Those past its end are zeros.
#define OPERAND(slot, name, size)                                     \
  READS(slot, float, name##_elements);                                \
  READS(slot, vec4, name##_fours);                                    \
  vec4 read_##name(int row, int column) {                             \
    vec4 four = vec4(0);                                              \
    if (in_fours) {                                                   \
      if (column < size) four = name##_fours[(row + column) >> 2];    \
    } else {                                                          \
      [[unroll]] for (int i = 0; i < 4; ++i) {                        \
        if (column + i < size) four[i] = name##_elements[row + column + i]; \
      }                                                               \
    }                                                                 \
    return four;                                                      \
  }

OPERAND(2, query, p.size)
OPERAND(3, key, p.size)
OPERAND(4, value, p.value_size)

// A workgroup's share. The rows are those of position 0.
struct Task {
  int item, head, first_query, first_column;
  int query_row, key_row, value_row;
};

int row_of(Rows rows, int item, int head) {
  return rows.offset + item * rows.batch_stride + head * rows.head_stride;
}

Task own_task(int queries) {
  const int blocks = (p.queries + queries - 1) / queries;
  const int block = group_index() / p.slabs;
  const int item = block / blocks / p.heads;
  const int head = block / blocks % p.heads;
  const int key_head = head / p.sharing_heads;
  return Task(item, head, block % blocks * queries, group_index() % p.slabs * parts * width * 4,
              row_of(p.query, item, head), row_of(p.key, item, key_head),
              row_of(p.value, item, key_head));
}

// One query: the keys that it may see, and where its terms start.
struct Query {
  int position, first_key, end_key;
  int bias_row, keep_row, mask_row;
};

int row_of(Term term, Task task, int position) {
  return task.item % term.period * term.batch_stride + task.head * term.head_stride +
         position * term.query_stride;
}

// One past the last sees no key.
Query query_at(Task task, int position) {
  int past = p.past;
  int end = position < p.queries ? p.covered_keys : 0;
  if (p.has_key_lengths != 0) {
    const int keys = int(key_lengths[task.item]);
    past = keys - p.queries;
    end = min(end, keys);
  }
  if (p.right_window >= 0) end = clamp(position + past + p.right_window + 1, 0, end);
  const int first = p.left_window >= 0 ? clamp(position + past - p.left_window, 0, end) : 0;
  return Query(position, first, end, has_bias ? row_of(p.bias, task, position) : 0,
               has_keep ? row_of(p.keep, task, position) : 0,
               has_mask ? row_of(p.mask, task, position) : 0);
}

float score_of(Query query, int key, float product) {
  if (key < query.first_key || key >= query.end_key) return -INFINITY;
  precise float score = product * p.scale;
  if (has_softcap) score = math_tanh(score / p.softcap) * p.softcap;
  if (has_bias) score += bias[query.bias_row + key * p.bias.key_stride];
  if (has_keep && uint(keep[query.keep_row + key * p.keep.key_stride]) == 0) score = p.fill;
  if (has_mask) score += mask[query.mask_row + key * p.mask.key_stride];
  return score;
}

// The largest score of a query so far, and one invocation's part of the sum of its weights.
struct Softmax {
  float largest, sum;
};

// A sink is one more score, which only one of the invocations that share a query counts.
Softmax start_softmax(Task task, bool counts_sink) {
  // Not -infinity, which would give NaN when it is subtracted from a masked score.
  const float lowest = uintBitsToFloat(0xff7fffffu);
  if (p.has_sinks == 0) return Softmax(lowest, 0);
  const float sink = sinks[task.head];
  return Softmax(sink < lowest ? lowest : sink, counts_sink ? 1 : 0);
}

// Takes note of a score, and gives the factor by which the earlier weights shrink.
float raise(inout Softmax softmax, float score) {
  const float largest = max(softmax.largest, score);
  const float factor = quick_exp(softmax.largest - largest);
  softmax = Softmax(largest, softmax.sum * factor);
  return factor;
}

// The weight of a score that is not above the largest.
float weigh(inout Softmax softmax, float score) {
  const float weight = quick_exp(score - softmax.largest);
  softmax.sum += weight;
  return weight;
}

// `mixed` is the weighted sum of four columns of the values, and `sum` that of all the weights.
void write_result(Task task, int position, int column, vec4 mixed, float sum) {
  if (!(sum > 0)) mixed = vec4(p.zero_rows >= (sum == 0 ? 1 : 2) ? 0 : NAN);
  if (sum > 0) mixed /= sum;
  const int row = row_of(p.result, task.item, task.head) + position * p.result.stride;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    if (column + i < p.value_size) result[row + column + i] = mixed[i];
  }
}

#endif
