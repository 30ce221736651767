#pragma once

#include "onnxconv/plugin.hpp"

/// Turns the steps of the standard's function body of LogSoftmax into that op, which keeps the
/// digits of a probability near 1.
void recognize_log_softmax(onnxconv::sdk::Rewriter& node);
