// What Loop and Scan share: values that go round, and values that pile up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "onnxconv/plugin.hpp"

namespace loop {

using namespace onnxconv::sdk;

Entries loop_op();
Entries scan_op();
Entries batched_scan_op();

/// Where the carried values lie among a body's inputs and outputs.
struct CarriedRange {
  size_t first_input;
  size_t first_output;
  size_t count;
};

/// Infers the body for types that hold in every iteration, starting from those of the first.
/// After the carried values, the body must have one output for each remaining one of the node.
Body infer_iterations(Inference& node, std::vector<Type> inputs, CarriedRange carried);

/// The type of `length` steps, stacked along a new axis.
Type stacked(const Type& step, Dim length, int64_t axis = 0);

/// The variable through which one iteration hands a value to the next. Each iteration first takes
/// all such values out of their variables, so they may swap places or feed each other.
class Carried {
 public:
  /// Declares the variable. `result`, which may be absent, is the value after the loop.
  Carried(Emitter& code, const Code& initial, Value entering, Value leaving, Value result);

  void begin_iteration(Emitter& code) const;
  void end_iteration(Emitter& code) const;
  void finish(Emitter& code) const;
  const Code& variable() const { return variable_; }

 private:
  bool result_is_variable() const;

  Value entering_;
  Value leaving_;
  Value result_;
  Code variable_;
};

/// The variable that collects the steps of a scan output. Nothing is written if that is absent.
class Collector {
 public:
  /// Declares the variable. `count` is the number of steps, if it is known before the loop.
  Collector(Emitter& code, Value result, const Code& count, const char* suffix = "_steps");

  void push(Emitter& code, const Code& step) const;
  Code stack(const Options& options) const;

 private:
  Code variable_;
};

/// The shape that `step` would have had if the loop does not run: its dims that are known outside
/// the loop, which `outside` repeats, and zero for the others. Empty for a scalar or unknown rank.
Dims shape_without_steps(Value step, const MaybeDims& outside);

}  // namespace loop
