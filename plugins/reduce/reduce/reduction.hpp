// What the Reduce ops share with ArgMax and ArgMin.
#pragma once

#include "onnxconv/plugin.hpp"

/// The shape that is left when `axes` are reduced.
onnxconv::sdk::MaybeDims reduced_shape(const onnxconv::sdk::MaybeDims& shape,
                                       const onnxconv::sdk::Int64s& axes, bool keep_dims);

onnxconv::sdk::Entries arg_max_entries();
onnxconv::sdk::Entries vulkan_lowering(const char* op);
