// Visiting all the graphs and tensors of a model's file.
#pragma once

#include <filesystem>
#include <functional>

namespace onnx {
class GraphProto;
class ModelProto;
class TensorProto;
}  // namespace onnx

namespace onnxconv::driver {

/// The graph and all bodies within it, each after its own bodies.
void for_each_graph(onnx::GraphProto& graph, const std::function<void(onnx::GraphProto&)>& visit);

/// Initializers and attributes, in bodies and functions too.
void for_each_tensor(onnx::ModelProto& model, const std::function<void(onnx::TensorProto&)>& visit);

/// Moves into the model the external data that lies beside `file`.
void inline_external_data(onnx::ModelProto& model, const std::filesystem::path& file);

}  // namespace onnxconv::driver
