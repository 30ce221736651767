// Includes Eigen's core. Kernels include this, never <Eigen/Core>.
#pragma once

#include "onnxconv/runtime/intrinsics.hpp"
// The intrinsics come first.
#include <Eigen/Core>
