// The three kinds of model that are made from the original.
#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

#include "sdk/driver/data/arrays.hpp"
#include "sdk/driver/quantize/costs.hpp"
#include "sdk/driver/quantize/forms.hpp"

namespace onnxconv::driver::quantize {

/// The original, with the sources as more outputs.
onnx::ModelProto watching_model(const FloatModel& model, const Network& network);

/// The original, with each layer in the form that the plan gives it.
onnx::ModelProto planned_model(const FloatModel& model, const Network& network, const Forms& forms,
                               const Plan& plan, const Settings& settings);

/// A model that holds every candidate of each layer, and takes the plan as its last input. So one
/// build serves the whole search.
onnx::ModelProto switched_model(const FloatModel& model, const Network& network, const Forms& forms,
                                const std::vector<std::vector<Form>>& candidates,
                                const Settings& settings);
Datum plan_input(const Plan& plan);

}  // namespace onnxconv::driver::quantize
