#include <cmath>

#include "onnxconv/internal/doubles.hpp"
#include "onnxconv/internal/precision.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "ops.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr const char* kernels = "cached_attention.hpp";

struct UpdateCache {
  enum Input : uint8_t { cache, fresh, starts, length };
  using Config = int64_t;

  static Config extract_config(const Node& node) { return positive_count(node, "heads"); }

  static void infer_types(const Config& heads, Inference& node) {
    const Value past = node.input(cache);
    const Value added = node.input(fresh);
    require_rank(past, 4, 4);
    require_rank(added, 3, 3);
    require(is_float(added.element()) && (!past || past.element() == added.element()),
            "the keys, the values and their caches must have one floating-point type");
    require_single(node.input(length), "total_sequence_length");
    require(is_integer(node.input(length).element()), "total_sequence_length must be an integer");
    const Dim size = unify(floor_div(added.dim(2), heads), past.dim(3), "the sizes of the heads");
    const Dim room = max(past ? past.dim(2) : 0, known_item(node.input(length)));
    node.set_output(0, added.element(),
                    Dims{added.dim(0), unify(heads, past.dim(1), "the key heads"), room, size});
  }

  static void emit(const Config& heads, Emitter& code) {
    include_kernel(kernels);
    code.call("update_cache", code.input(cache), code.input(fresh), code.input(starts),
              Options("heads", heads).add("length", int_item(code.input(length))));
  }
};

struct SlideCache : NoConfig {
  enum Input : uint8_t { cache, held, kept, room };

  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, node.input(cache).element(),
                    replace_axis(node.input(cache).shape(), 2, Dims{known_item(node.input(room))}));
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel(kernels);
    code.call("slide_cache", code.input(cache), code.input(held), code.input(kept),
              int_item(code.input(room)));
  }
};

struct CachedAttention {
  enum Input : uint8_t { query, keys, values, starts, bias, sinks, ends };
  struct Config {
    int64_t heads;
    float scale;
    float softcap;
    int64_t window;
  };

  static Config extract_config(const Node& node) {
    const auto window = node.get<int64_t>("window");
    require(window == -1 || window > 0, "local_window_size is ", window,
            ", but must be positive or -1");
    return {positive_count(node, "heads"), node.get<float>("scale"), node.get<float>("softcap"),
            window};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value queries = node.input(query);
    require(is_float(queries.element()), "the query is ", queries.type(), ", not of floats");
    require_rank(node.input(bias), 4, 4);
    unify(queries.dim(2), node.input(keys).dim(3) * config.heads,
          "the width of the query and that of its heads");
    node.set_output(0, queries.element(),
                    Dims{queries.dim(0), queries.dim(1), node.input(values).dim(3) * config.heads});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel(kernels);
    const auto operand = [&](Input index) {
      return converted(code.input(index), Element::float32);
    };
    const int64_t size = code.input(keys).dim(3).constant().value_or(0);
    const bool usual_scale = config.scale == static_cast<float>(1 / std::sqrt(size));
    const Options options = Options("heads", config.heads)
                                .add("scale", usual_scale ? 0.0F : config.scale, 0.0F)
                                .add("softcap", config.softcap, 0.0F)
                                .add("bias", operand(bias))
                                .add("window", config.window, -1)
                                .add("ends", code.input(ends))
                                .add("sinks", operand(sinks));
    const Code result = call("cached_attention", "ctx", operand(query), operand(keys),
                             operand(values), code.input(starts), options);
    define_converted(code, {code.output()}, result, Element::float32);
  }
};

}  // namespace

Entries cache_entries() {
  return {op<UpdateCache>(update_cache_op, since(1)),
          op<SlideCache>(slide_cache_op, since(1)),
          op<CachedAttention>(cached_attention_op, since(1)),
          lowering("vulkan", update_cache_op,
                   {.host_inputs = {UpdateCache::starts, UpdateCache::length}}),
          lowering("vulkan", slide_cache_op,
                   {.host_inputs = {SlideCache::held, SlideCache::kept, SlideCache::room}}),
          lowering("vulkan", cached_attention_op,
                   {.host_inputs = {CachedAttention::starts, CachedAttention::ends},
                    .supports = has_no_doubles})};
}
