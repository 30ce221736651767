// Each invocation writes one unit of a cache: 16 bytes, or 2. Unless it is updated in place, the
// rows before the fresh ones come from the past, and those after them are zeros.
#include "onnxconv/kernels/vulkan_shader.glsl"

layout(constant_id = 1) const bool is_wide = false;

PARAMETERS {
  int count;
  int heads;
  int rows;   // that are written in each head
  int room;   // the rows of the cache,
  int held;   // of the past,
  int added;  // and of what is fresh
  int size;   // in units
  int start;  // of the fresh rows, unless each item has its own
  int has_starts;
  int in_place;
} p;

WRITES(1, uvec4, wide_cache);
WRITES(1, uint16_t, cache);
READS(2, uvec4, wide_past);
READS(2, uint16_t, past);
READS(3, uvec4, wide_fresh);
READS(3, uint16_t, fresh);
READS(4, int64_t, starts);

void main() {
  if (global_index() >= p.count) return;
  const int column = global_index() % p.size;
  const int head = global_index() / p.size / p.rows;
  const int item = head / p.heads;
  const int start = p.has_starts != 0 ? int(starts[item]) : p.start;
  const int row = global_index() / p.size % p.rows + (p.in_place != 0 ? start : 0);

  uvec4 unit = uvec4(0);
  if (row < start) {
    const int from = (head * p.held + row) * p.size + column;
    unit = is_wide ? wide_past[from] : uvec4(uint(past[from]));
  } else if (row < start + p.added) {
    const int token = item * p.added + row - start;
    const int from = (token * p.heads + head % p.heads) * p.size + column;
    unit = is_wide ? wide_fresh[from] : uvec4(uint(fresh[from]));
  }
  const int to = (head * p.room + row) * p.size + column;
  if (is_wide) {
    wide_cache[to] = unit;
  } else {
    cache[to] = uint16_t(unit.x);
  }
}
