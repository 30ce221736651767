// Where a node lay in the model that was exported.
#pragma once

#include <string>
#include <vector>

namespace onnx {
class NodeProto;
}

namespace onnxconv::core {

/// The modules around a node, outermost first: {"encoder", "layer.0", "attention"}.
std::vector<std::string> module_path(const onnx::NodeProto& node);

}  // namespace onnxconv::core
