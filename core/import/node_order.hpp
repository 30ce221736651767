// Which of a graph's nodes are needed, and in what order.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace onnx {
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace onnxconv::core {

/// The names of a node's inputs, and of the outer values that its bodies read.
std::vector<const std::string*> names_read_by(const onnx::NodeProto& node);

/// The nodes that `outputs` depend on, each after those that it reads from, through its bodies too.
/// A name for which `is_given` holds needs no node. Refuses cycles and repeated definitions.
std::vector<const onnx::NodeProto*> needed_nodes(
    const std::vector<const onnx::NodeProto*>& nodes, const std::vector<std::string>& outputs,
    const std::function<bool(const std::string&)>& is_given);

/// The values that just one body of the graph's nodes reads, with that body. Its outputs and the
/// values in `kept` count as read outside.
std::map<std::string, const onnx::GraphProto*> only_readers(const onnx::GraphProto& graph,
                                                            const std::vector<std::string>& kept);

}  // namespace onnxconv::core
