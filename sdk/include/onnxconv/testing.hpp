// Catch2 cases that convert a model, compile its code and run it.
//
//   TEST_CASE("Concat joins vectors") {
//     Model(13, "g (float[n] a, float[1] b) => (float[m] y) { y = Concat<axis = 0>(a, b) }")
//         .given({"float[2] {1, 2}", "float[1] {3}"})
//         .gives({"float[3] {1, 2, 3}"})
//         .given({"float[500]", "float[1]"})
//         .matches_reference();
//   }
//
// A suite runs its cases twice: first to collect the models, which are then compiled together, and
// again to report. So a case must make the same calls each time.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace onnxconv::testing {

/// Values in ONNX text: `float[2, 1] {1, 2}`, `int64 {7}`, `string[1] {"a"}`. Floats of every width
/// are written as numbers, `inf` and `nan` included. Without the braces, the elements are seeded
/// random numbers: in [-1, 1] for floats and [0, 9] for integers, or as in `int64[4] in [-2, 2]`.
/// A sequence is `seq(float[1] {1}; float[2] {2, 3})`, and an empty optional is `none`.
/// A map is its keys and its values: `map(int64[2] {1, 5}; float[2] {0.5, 2})`.
using Texts = std::initializer_list<std::string>;

/// The line of the test that made a call, at which a failure is reported.
struct Place {
  Place(const char* file = __builtin_FILE(), size_t line = __builtin_LINE())
      : file(file), line(line) {}
  const char* file;
  size_t line;
};

/// Every run also compares each inferred shape with the real one.
class Model {
 public:
  /// A graph in ONNX text, with any functions after it. Other domains than the default one are
  /// imported at version 1, and ai.onnx.ml at its newest.
  Model(int opset, std::string_view graph);
  /// A whole model in ONNX text, with its header.
  explicit Model(std::string_view text);

  /// Makes inputs of the graph initializers: `.with_weights({"w = float[64, 32]"})`.
  Model& with_weights(Texts weights);
  /// Options for the conversion, such as `{"--dim", "n=2"}` or `{"-O0"}`.
  Model& with_options(Texts options);
  /// Checks each run a second time, on the model converted with -O0. Use it to test a rewrite.
  Model& also_without_rewrites();

  /// The inputs of the next run. A model may have many runs, which cost far less than many models.
  Model& given(Texts inputs);
  /// Expects these outputs: floats within `onnxconv verify`'s tolerance, and all else exactly.
  Model& gives(Texts outputs, Place place = {});
  /// Expects these outputs, floats too, exactly. Any NaN equals any other, and -0 equals 0.
  Model& gives_exactly(Texts outputs, Place place = {});
  /// Expects what ONNX Runtime gives or, where it cannot run the model, ONNX's reference
  /// implementation. The largest error may be 1e-4 of the largest value, more for narrow floats.
  Model& matches_reference(Place place = {});
  /// Expects the run to fail with a message that contains `cause`.
  Model& fails(std::string_view cause, Place place = {});

  // These only convert, and so are cheap.

  /// Expects the conversion to fail with a message that contains `cause`.
  Model& refused(std::string_view cause, Place place = {});
  /// Expects the model's own source to contain the text, or not to. Line breaks count as a space.
  Model& emits(std::string_view code, Place place = {});
  Model& omits(std::string_view code, Place place = {});
  /// Expects the inferred types of the outputs, such as `float[n + 1, 3]`. `?` is any dim that is
  /// neither a number nor a formula over the inputs' named dims, and `float[...]` an unknown rank.
  Model& infers(Texts types, Place place = {});

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace onnxconv::testing
