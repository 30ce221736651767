// A mean over whole planes needs no floats but its result.
#include <algorithm>

#include "quantized.hpp"

namespace int8 {
namespace {

constexpr const char* mean_op = "onnxconv::MeanOfCodes";

// Its inputs are codes, their scale and their zero point.
struct MeanOfCodes : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    Dims shape = node.input(0).shape().value();
    std::fill(shape.begin() + 2, shape.end(), 1);
    node.set_output(0, Element::float32, shape);
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("mean_of_codes.hpp");
    code.call("mean_of_codes", Quantized{code.input(0), code.input(1), code.input(2)}.code());
  }
};

void average_codes(Rewriter& pool) {
  const Quantized x = Quantized::behind(pool.input(0));
  if (!x.is_ordered() || x.codes.rank().value_or(0) < 3 || pool.output().is_exact()) return;
  pool.replace(pool.add(mean_op, {x.codes, x.scale, x.zero}));
}

}  // namespace

Entries pooling_entries() {
  return {op<MeanOfCodes>(mean_op, since(1)),
          rewrite("average_codes", stage::fuse_codes, "GlobalAveragePool", average_codes)};
}

}  // namespace int8
