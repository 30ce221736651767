// A float weight leaves the file only when nothing reads it. These remove the readers that never
// look at its numbers.
#pragma once

#include <functional>

namespace onnx {
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace onnxconv::driver::quantize {

/// Gives zeros of the same shape to each node that only asks for a weight's shape or type.
void detach_shapes(onnx::GraphProto& main);

/// Replaces each If by the branch that it always takes, and says whether there was one. `is_left`
/// tells whether inference left a node.
bool inline_settled_branches(onnx::GraphProto& main,
                             const std::function<bool(const onnx::NodeProto&)>& is_left);

}  // namespace onnxconv::driver::quantize
