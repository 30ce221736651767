// A tile of queries meets the keys a tile at a time, through shared memory. Eight invocations share
// two queries: each scores every eighth key, and sums every eighth vector of the values' columns.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_attention.glsl"

const int lanes = 8;
const int own_queries = 2;
const int own_vectors = width / lanes;
const int tile_queries = workgroup_size / lanes * own_queries;
const int tile_keys = 4 * lanes;

// The odd pitches spread the rows over the banks.
const int pitch = width + 1;
const int weight_pitch = lanes + 1;
shared vec4 query_tile[tile_queries * pitch];
shared vec4 key_tile[tile_keys * pitch];  // and then the values
shared vec4 weight_tile[tile_queries * weight_pitch];
shared float lane_results[tile_queries * lanes];

Task task;
int lane;
int first_row;
int end_key;

Query queries[own_queries];
Softmax softmaxes[own_queries];
vec4 scores[own_queries];
vec4 mixed[own_queries][parts * own_vectors];

// Fills a tile with `width` vectors of each row from `first` on, and with zeros from `end` on.
#define LOAD(tile, rows, name, first, end, column)                                        \
  for (int i = local_index(); i < rows * width; i += workgroup_size) {                    \
    const int position = first + i / width;                                               \
    vec4 four = vec4(0);                                                                  \
    if (position < end) {                                                                 \
      four = read_##name(task.name##_row + position * p.name.stride, column + i % width * 4); \
    }                                                                                     \
    tile[i / width * pitch + i % width] = four;                                           \
  }

// One vector from each of the four rows of the keys or the values that belong to a lane.
mat4 rows_of_lane(int owner, int vector) {
  mat4 rows;
  [[unroll]] for (int i = 0; i < 4; ++i) rows[i] = key_tile[(owner + i * lanes) * pitch + vector];
  return rows;
}

void add_product(inout vec4 sum, vec4 factors, mat4 rows) {
  [[unroll]] for (int i = 0; i < 4; ++i) sum += factors[i] * rows[i];
}

void multiply(int first_key, bool holds_queries) {
  [[unroll]] for (int q = 0; q < own_queries; ++q) scores[q] = vec4(0);
  for (int column = 0; column < p.size; column += 4 * width) {
    barrier();
    if (!holds_queries) LOAD(query_tile, tile_queries, query, task.first_query, p.queries, column)
    LOAD(key_tile, tile_keys, key, first_key, end_key, column)
    barrier();
    for (int vector = 0; vector < width; ++vector) {
      const mat4 keys = transpose(rows_of_lane(lane, vector));
      [[unroll]] for (int q = 0; q < own_queries; ++q) {
        add_product(scores[q], query_tile[(first_row + q) * pitch + vector], keys);
      }
    }
  }
}

// Turns the products into weights, which are relative to the largest score so far.
void weigh_scores(int first_key) {
  [[unroll]] for (int q = 0; q < own_queries; ++q) {
    [[unroll]] for (int i = 0; i < 4; ++i) {
      scores[q][i] = score_of(queries[q], first_key + lane + i * lanes, scores[q][i]);
    }
    const vec2 larger = max(scores[q].xy, scores[q].zw);
    lane_results[(first_row + q) * lanes + lane] = max(larger.x, larger.y);
  }
  barrier();
  [[unroll]] for (int q = 0; q < own_queries; ++q) {
    float largest = -INFINITY;
    [[unroll]] for (int i = 0; i < lanes; ++i) {
      largest = max(largest, lane_results[(first_row + q) * lanes + i]);
    }
    const float factor = raise(softmaxes[q], largest);
    [[unroll]] for (int v = 0; v < parts * own_vectors; ++v) mixed[q][v] *= factor;
    vec4 weights;
    [[unroll]] for (int i = 0; i < 4; ++i) weights[i] = weigh(softmaxes[q], scores[q][i]);
    weight_tile[(first_row + q) * weight_pitch + lane] = weights;
  }
}

void mix_values(int first_key) {
  [[unroll]] for (int part = 0; part < parts; ++part) {
    if (part > 0) barrier();
    LOAD(key_tile, tile_keys, value, first_key, end_key, task.first_column + part * width * 4)
    barrier();
    for (int owner = 0; owner < lanes; ++owner) {
      [[unroll]] for (int v = 0; v < own_vectors; ++v) {
        const mat4 values = rows_of_lane(owner, v * lanes + lane);
        [[unroll]] for (int q = 0; q < own_queries; ++q) {
          add_product(mixed[q][part * own_vectors + v],
                      weight_tile[(first_row + q) * weight_pitch + owner], values);
        }
      }
    }
  }
}

void write_results() {
  [[unroll]] for (int q = 0; q < own_queries; ++q) {
    lane_results[(first_row + q) * lanes + lane] = softmaxes[q].sum;
  }
  barrier();
  [[unroll]] for (int q = 0; q < own_queries; ++q) {
    if (queries[q].position >= p.queries) continue;
    float sum = 0;
    [[unroll]] for (int i = 0; i < lanes; ++i) sum += lane_results[(first_row + q) * lanes + i];
    [[unroll]] for (int v = 0; v < parts * own_vectors; ++v) {
      const int column = task.first_column + (v * lanes + lane) * 4;
      write_result(task, queries[q].position, column, mixed[q][v], sum);
    }
  }
}

void main() {
  task = own_task(tile_queries);
  lane = local_index() % lanes;
  first_row = local_index() / lanes * own_queries;
  [[unroll]] for (int q = 0; q < own_queries; ++q) {
    queries[q] = query_at(task, task.first_query + first_row + q);
    softmaxes[q] = start_softmax(task, lane == 0);
    [[unroll]] for (int v = 0; v < parts * own_vectors; ++v) mixed[q][v] = vec4(0);
  }
  const int begin_key = query_at(task, task.first_query).first_key;
  end_key = query_at(task, min(task.first_query + tile_queries, p.queries) - 1).end_key;
  for (int key = begin_key; key < end_key; key += tile_keys) {
    multiply(key, key > begin_key && p.size <= 4 * width);
    weigh_scores(key);
    mix_values(key);
  }
  write_results();
}
