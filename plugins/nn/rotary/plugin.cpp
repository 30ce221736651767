// RotaryEmbedding.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/doubles.hpp"
#include "onnxconv/internal/precision.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "recognize.hpp"

namespace {

using namespace onnxconv::sdk;

struct RotaryEmbedding {
  struct Config {
    int64_t heads;
    int64_t size;
    bool interleaved;
    bool wide_tables;
  };

  static Config extract_config(const Node& node) {
    const auto size = node.get<int64_t>("rotary_embedding_dim", 0);
    require(size >= 0 && size % 2 == 0, "rotary_embedding_dim is ", size,
            ", but must be even and not negative");
    return {node.get<int64_t>("num_heads", 0), size, node.get<bool>("interleaved", false),
            node.get<bool>(wide_attribute, false)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value input = node.input(0);
    require_rank(input, 3, 4);
    require(input.rank() != 3 || config.heads > 0, "an input of rank 3 needs a positive num_heads");
    const Dim head_size = input.rank() == 3 ? floor_div(input.dim(2), config.heads) : input.dim(3);
    const Dim turned = config.size > 0 ? config.size : head_size;
    for (const Value table : {node.input(1), node.input(2)}) {
      require_rank(table, 2, node.input(3) ? 2 : 3);
      unify(table.dim(-1) * (config.wide_tables ? 1 : 2), turned,
            "the elements that the tables turn and those that must turn");
    }
    node.set_output(0, input.type());
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    if (code.input(0).rank() != 4) options.add("heads", config.heads);
    options.add("size", config.size, 0)
        .add("interleaved", config.interleaved, false)
        .add("wide_tables", config.wide_tables, false)
        .add("positions", code.input(3));
    const Element own = code.input(0).element();
    const Element element = own == Element::float64 ? Element::float32 : own;
    const auto operand = [&](size_t index) { return converted(code.input(index), element); };
    const Code result =
        call("rotary_embedding", "ctx", operand(0), operand(1), operand(2), options);
    define_converted(code, {code.output()}, result, element);
  }
};

}  // namespace

ONNXCONV_PLUGIN("rotary", op<RotaryEmbedding>("RotaryEmbedding", since(23), trait::any_float),
                lowering("vulkan", "RotaryEmbedding", {.supports = has_no_doubles}),
                rotary_rewrites());
