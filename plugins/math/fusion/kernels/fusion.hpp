// A fused chain is a lambda, which the runtime's `elementwise` applies.
#pragma once

#include "onnxconv/runtime/elementwise.hpp"
