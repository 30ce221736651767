// How weights are packed. The converter writes this layout, and the kernels read it.
#pragma once

#include <cstdint>

namespace onnxconv {

/// A packed matrix is [columns / 16][depth][16]: panels of this many columns, the last one padded
/// with zeros. One layout suits every vector width.
inline constexpr int64_t panel_width = 16;

}  // namespace onnxconv
