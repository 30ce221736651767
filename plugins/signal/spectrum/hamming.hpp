#pragma once

#include "onnxconv/plugin.hpp"

/// HammingWindow from opset 29 on, where it has coefficients. Before that it has a function body.
onnxconv::sdk::Entries hamming_entries();
