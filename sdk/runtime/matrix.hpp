// Eigen's matrices as inputs of a model, and its outputs as matrices. Nothing here copies.
#pragma once

#include "onnxconv/runtime/eigen.hpp"
#include "onnxconv/runtime/tensor.hpp"

namespace onnxconv {

/// A matrix in the order of a tensor's elements. Eigen's default order is the other one.
template <class T>
using RowMajorMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Borrows a row-major matrix as [rows, columns], or a vector type as [size]. Fails on a block
/// that has gaps.
template <class Matrix>
View<typename Matrix::Scalar> view_of(const Eigen::DenseBase<Matrix>& dense) {
  static_assert((Matrix::Flags & Eigen::DirectAccessBit) != 0,
                "an expression has no elements to borrow: assign it to a RowMajorMatrix first");
  static_assert(Matrix::IsRowMajor || Matrix::IsVectorAtCompileTime,
                "tensors are row-major: assign this matrix to a RowMajorMatrix first");
  const Matrix& matrix = dense.derived();
  if ((matrix.innerSize() > 1 && matrix.innerStride() != 1) ||
      (matrix.outerSize() > 1 && matrix.outerStride() != matrix.innerSize())) {
    fail("the matrix has gaps between its elements: assign it to a RowMajorMatrix first");
  }
  if constexpr (Matrix::IsVectorAtCompileTime) return {matrix.data(), {matrix.size()}};
  return {matrix.data(), {matrix.rows(), matrix.cols()}};
}

/// Borrows a tensor as a matrix whose columns are its last axis, and whose rows are all the others.
template <class T>
Eigen::Map<const RowMajorMatrix<T>> as_matrix(const View<T>& tensor) {
  const int64_t columns = tensor.rank() > 0 ? tensor.dim(-1) : 1;
  const int64_t rows = tensor.shape().product(0, tensor.rank() - 1);
  return {tensor.data(), static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns)};
}

}  // namespace onnxconv
