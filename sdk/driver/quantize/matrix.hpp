// The arrays in which the quantizer calculates.
#pragma once

#include <Eigen/Core>

namespace onnxconv::driver::quantize {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::Array<float, 1, Eigen::Dynamic>;

}  // namespace onnxconv::driver::quantize
