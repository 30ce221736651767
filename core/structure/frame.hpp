// The sizes that a function can read from its own tensors. With those, blocks at different
// resolutions are equal, and need no parameter for `height`.
#pragma once

#include <optional>
#include <vector>

#include "core/emit/program.hpp"

namespace onnxconv::core {

class Frame {
 public:
  struct Axis {
    size_t tensor;
    int axis;
    int atom;
  };
  /// `(base + added) / divisor`, rounded down.
  struct Quotient {
    int base;
    int64_t added;
    int64_t divisor;

    std::string print(const std::string& base_name) const;
  };

  Frame(const Program& program, const std::vector<size_t>& tensors);

  /// None follows from another.
  const std::vector<Axis>& axes() const { return axes_; }
  const Axis* axis_of(int atom) const;
  std::optional<Quotient> quotient_of(int atom) const;
  /// Whether an atom is either of those, or is made of such.
  bool gives(int atom) const;

 private:
  const DimTable& table_;
  std::vector<Axis> axes_;
};

/// Defines the dims that a function's lines read, where it can. The others stay free, and so become
/// parameters. `is_own` tells the variables that it or its callees define. Also writes its
/// comments.
void bind_dims(Program& program, Function& function, const Frame& frame,
               const std::function<bool(size_t)>& is_own);

}  // namespace onnxconv::core
