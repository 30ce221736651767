// The scales and shifts after a layer, which go into its weights and its bias.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sdk/driver/quantize/layers.hpp"

namespace onnxconv::driver::quantize {

/// For each name of a value, the nodes that read it. Null stands for a graph's output.
using Readers = std::map<std::string, std::vector<const onnx::NodeProto*>>;

/// The one node that reads a value, or null.
const onnx::NodeProto* only_reader(const Readers& readers, const std::string& name);

/// A float32 constant with one number for each of `channels`, or one for all, if it leaves the
/// shape of a tensor of this rank as it is. `after` axes follow the channels. Otherwise empty.
std::vector<float> by_channel(const core::Value* value, int64_t channels, size_t after,
                              size_t rank);

/// Moves the end of a layer's one use past each batch norm and each arithmetic op with such a list.
void fold_affine(Layer& layer, const FloatModel& model, const Readers& readers);

}  // namespace onnxconv::driver::quantize
