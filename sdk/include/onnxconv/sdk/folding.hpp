// What fold works with. Folding is optional: an output that is not replaced is computed at run
// time.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// Stands for the elements of an operand while a kernel moves them about: a tensor of the same
/// shape that holds a number for each element. Where each number ends up tells `rearrange` which
/// element goes there, so one instance of the kernel folds every type, and sizes such as `batch`.
using Tokens = View<uint32_t>;

/// A node whose output types are known, and whose contents may be.
class Folding : public Node {
 public:
  using Node::Node;

  /// Makes an output the same as `value`. Does nothing if either is absent.
  void set_output(size_t index, Value value);
  /// Gives an output these elements, if all are known.
  void set_output(size_t index, const Dims& elements);

  /// For an op that leaves its output's elements as those of `input`, in order, whenever it leaves
  /// their number: drops the op if the shape stays too, and reshapes known contents otherwise.
  void keep_elements(Value input);

  /// Folds an op that only moves elements, by running its own kernel, if the contents of all
  /// `sources` are known. `kernel` gets tokens for each of them and returns the output's.
  /// A result that is large, and larger than its sources, is left to run time.
  void rearrange(const Values& sources,
                 const std::function<Tokens(Context&, std::span<const Tokens>)>& kernel,
                 size_t output_index = 0);

  /// Folds an elementwise op on small operands whose `contents` are known, with broadcasting.
  /// `function` gets one element of each input, and may answer unknown.
  void map_contents(const std::function<Dim(const Dims&)>& function);
};

/// A constant integer operand as a tensor, for a kernel that `rearrange` runs.
View<int64_t> int_tensor(Context& ctx, Value constant);
/// Numbers as a kernel takes them.
Ints to_ints(const Int64s& numbers);

}  // namespace onnxconv::sdk
