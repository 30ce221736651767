// The tensors of each form that a layer may take.
#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <optional>
#include <vector>

#include "sdk/driver/quantize/layers.hpp"

namespace onnxconv::driver::quantize {

struct Observed;
struct Workshop;

using Tensor = std::optional<onnx::TensorProto>;

/// A layer's weights in one form. A matrix is [inputs, outputs], unless it `is_stored_by_rows`.
struct Stored {
  onnx::TensorProto weights;
  Tensor scales = {};
  Tensor zeros = {};
  /// The attributes of their DequantizeLinear.
  int64_t axis = 0;
  int64_t block_size = 0;
  /// For each use.
  std::vector<Tensor> biases = {};
  /// What the addend that its use keeps is multiplied by.
  Tensor factors = {};
};

/// A source's codes are x * factors + shifts, quantized with a scale of 1 and this zero point.
struct InputScaling {
  onnx::TensorProto factors;
  Tensor shifts;
  onnx::TensorProto zero;
};

struct Forms {
  /// For each layer. The two forms that round the input have the same tensors.
  std::vector<std::map<Form, Stored>> layers;
  /// For each source.
  std::vector<InputScaling> inputs;

  const Stored& of(size_t layer, Form form) const {
    return layers[layer].at(rounds_input(form) ? Form::static8 : form);
  }
};

bool is_stored_by_rows(const Layer& layer);
bool fits_float16(const Layer& layer);

/// Makes the forms that are listed for each layer.
Forms make_forms(const Network& network, const std::vector<Observed>& observed,
                 const std::vector<std::vector<Form>>& wanted, TensorStore& store,
                 const Workshop& workshop);

}  // namespace onnxconv::driver::quantize
