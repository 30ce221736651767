// All that a plugin needs. docs/plugins.md is the guide.
#pragma once

#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/emitter.hpp"
#include "onnxconv/sdk/expression.hpp"
#include "onnxconv/sdk/folding.hpp"
#include "onnxconv/sdk/inference.hpp"
#include "onnxconv/sdk/registration.hpp"
#include "onnxconv/sdk/rewriter.hpp"
#include "onnxconv/sdk/shapes.hpp"
