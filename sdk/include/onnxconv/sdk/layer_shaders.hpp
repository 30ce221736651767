// A layer on a device. There, `add_epilogue` compiles the layer's shader once more for each
// activation. That of the op "DOMAIN::MyLayer" is the kernel file vulkan_my_layer.comp. It is built
// on onnxconv/kernels/vulkan_layer.glsl, and the kernel dispatches it through a LayerResult.
#pragma once

#include <string>
#include <vector>

#include "onnxconv/sdk/layer.hpp"

namespace onnxconv::sdk {

/// As `add_epilogue`, for a layer whose shader has another name than its op, or that has two.
/// NAME stands for vulkan_NAME.comp. On the CPU, the names have no effect.
void add_epilogue(const Node& layer, Options& options, const std::vector<std::string>& shaders);

}  // namespace onnxconv::sdk
