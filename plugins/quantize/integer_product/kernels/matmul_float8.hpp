// qlinear_matmul for float8 operands, which alone need the kernel for floats.
#pragma once

#include "onnxconv/kernels/matmul_integer.hpp"
