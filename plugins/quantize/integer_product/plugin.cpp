// Matrix products and convolutions of quantized tensors.
#include "onnxconv/plugin.hpp"
#include "onnxconv/internal/products.hpp"
#include "onnxconv/internal/scalars.hpp"

using namespace onnxconv::sdk;

namespace {

// Writes a call without the operands at its end that are left out.
void write_call(Emitter& code, const char* kernel, std::vector<Code> arguments) {
  while (arguments.back().empty() || arguments.back() == Code(Value())) {
    arguments.pop_back();
  }
  arguments.insert(arguments.begin(), "ctx");
  code.define(code.output(), call_with(kernel, arguments));
}

// The QLinear ops take each operand as its values, its scale and its zero point.
Code scaled_operand(const Node& node, size_t first) {
  return call("scaled", node.input(first), node.input(first + 1), node.input(first + 2));
}

void require_one_output_scale(const Node& node) {
  require_single(node.input(6), "the output's scale");
  require_single(node.input(7), "the output's zero point");
}

struct MatMulInteger : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::int32, matmul_shape(node.input(0), node.input(1)));
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("matmul_integer.hpp");
    write_call(code, "matmul_integer",
               {code.input(0), code.input(1), code.input(2), code.input(3)});
  }
};

struct QLinearMatMul : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_one_output_scale(node);
    node.set_output(0, node.input(7).element(), matmul_shape(node.input(0), node.input(3)));
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("matmul_integer.hpp");
    code.call("qlinear_matmul", scaled_operand(code, 0), scaled_operand(code, 3), code.input(6),
              code.input(7));
  }
};

struct IntegerConvolution {
  using Config = Convolution;

  static Config extract_config(const Node& node) { return Convolution::of(node); }

  static void write(const Config& config, Emitter& code, const char* kernel,
                    std::vector<Code> operands) {
    include_kernel("conv_integer.hpp");
    Options options;
    config.add_window(options);
    operands.push_back(options.add("groups", config.groups, 1));
    write_call(code, kernel, operands);
  }
};

struct ConvInteger : IntegerConvolution {
  static void infer_types(const Config& config, Inference& node) {
    require_single(node.input(2), "the input's zero point");
    require_rank(node.input(3), 0, 1);
    node.set_output(0, Element::int32, conv_shape(config, node.input(0), node.input(1), {}));
  }

  static void emit(const Config& config, Emitter& code) {
    write(config, code, "conv_integer",
          {code.input(0), code.input(1), code.input(2), code.input(3)});
  }
};

struct QLinearConv : IntegerConvolution {
  static void infer_types(const Config& config, Inference& node) {
    require_single(node.input(1), "the input's scale");
    require_single(node.input(2), "the input's zero point");
    require_rank(node.input(4), 0, 1);
    require_rank(node.input(5), 0, 1);
    require_one_output_scale(node);
    node.set_output(0, node.input(7).element(),
                    conv_shape(config, node.input(0), node.input(3), node.input(8)));
  }

  static void emit(const Config& config, Emitter& code) {
    write(config, code, "qlinear_conv",
          {scaled_operand(code, 0), scaled_operand(code, 3), code.input(6), code.input(7),
           code.input(8)});
  }
};

}  // namespace

ONNXCONV_PLUGIN("integer_product", op<MatMulInteger>("MatMulInteger", since(10)),
                op<QLinearMatMul>("QLinearMatMul", since(10)),
                op<ConvInteger>("ConvInteger", since(10)),
                op<QLinearConv>("QLinearConv", since(10)));
