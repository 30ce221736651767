// The one kind of node into which all decision trees are converted.
#pragma once

#include <cstdint>

namespace onnxconv {

/// A walk goes on to node `first` if `row[column] <= threshold`, and to `first + 1` otherwise.
///
/// Column 0 is always NaN, and a leaf is a node that tests it and so leads back to itself. That
/// lets walks of different lengths run in step, without a branch. In place of a threshold, a leaf
/// has the index of its first vote.
template <class T>
struct TreeNode {
  int32_t column;
  int32_t first;
  union {
    T threshold;
    int32_t vote;
  };
};

}  // namespace onnxconv
