// The Attention op of the standard, and the private one that rewrites make of it and of attention
// that was written out step by step.
#include "onnxconv/plugin.hpp"

#include <array>
#include <cmath>

#include "absorb.hpp"
#include "fused.hpp"
#include "one_token.hpp"
#include "onnxconv/internal/doubles.hpp"
#include "onnxconv/internal/precision.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "projections.hpp"
#include "recognize.hpp"

namespace {

using namespace onnxconv::sdk;

// For the ops that are made of this one: the last query has the position of the last key.
constexpr const char* queries_last_attribute = "onnxconv_queries_last";

enum Input : uint8_t { query, key, value, mask, past_key, past_value, key_lengths };

// An operand's dims as [batch, heads, length, size].
Dims head_dims(Value operand, int64_t heads) {
  require_rank(operand, 3, 4);
  if (operand.rank() == 4) return operand.shape().value();
  if (!operand.rank()) return Dims(4);
  require(heads > 0, "inputs of rank 3 need a positive q_num_heads and kv_num_heads");
  const Dim size = floor_div(operand.dim(2), heads);
  require(!differ(size * heads, operand.dim(2)), operand.name(), " is ", operand.type(),
          ", which does not split into ", heads, " heads");
  return {operand.dim(0), heads, operand.dim(1), size};
}

Dims extended(Dims fresh, Value past) {
  if (!past) return fresh;
  require_rank(past, 4, 4);
  for (const int axis : {0, 1, 3}) {
    fresh[axis] = unify(fresh[axis], past.dim(axis), "the dims of a cache and of what extends it");
  }
  fresh[2] = fresh[2] + past.dim(2);
  return fresh;
}

struct Attention {
  struct Config {
    AttentionSettings settings;
    bool wants_double;
    int64_t score_stage;
    bool queries_last;
  };

  static Config extract_config(const Node& node) {
    const auto stage = node.get<int64_t>("qk_matmul_output_mode", 0);
    require(stage >= 0 && stage <= 3, "qk_matmul_output_mode is ", stage,
            ", but must be from 0 to 3");
    const std::optional<float> scale = node.find<float>("scale");
    // Before opset 24 a mask broadcasts along the keys. Ops that are made of this one ask for that.
    const bool pads = node.get<bool>("pad_masks", node.opset() >= 24) && node.input(mask);
    const auto window = [&](const char* name) {
      const auto size = node.get<int64_t>(name, -1);
      require(size >= -1, name, " is ", size, ", but must be -1 or more");
      return size;
    };
    const AttentionSettings settings{.heads = node.get<int64_t>("q_num_heads", 0),
                                     .key_heads = node.get<int64_t>("kv_num_heads", 0),
                                     .scale = scale,
                                     .softcap = node.get<float>("softcap", 0),
                                     .pad_masks = pads,
                                     .causal = node.get<bool>("is_causal", false),
                                     .left_window = window("left_window_size"),
                                     .right_window = window("right_window_size"),
                                     .zero_rows = "masked"};
    return {settings, node.find<Element>("softmax_precision") == Element::float64, stage,
            node.get<bool>(queries_last_attribute, false)};
  }

  // A cache is better copied as it is.
  static uint64_t traits([[maybe_unused]] const Config& config, const Node& node) {
    return node.outputs().size() == 1 ? trait::any_float : 0;
  }

  static void infer_types(const Config& config, Inference& node) {
    require(!node.input(past_key) == !node.input(past_value),
            "past_key and past_value must be given together");
    require(!node.input(past_key) || !node.input(key_lengths) || !config.settings.uses_positions(),
            "only one of past_key and nonpad_kv_seqlen may place the queries");
    require_rank(node.input(mask), 0, 4);
    const Dims queries = head_dims(node.input(query), config.settings.heads);
    const Dims keys =
        extended(head_dims(node.input(key), config.settings.key_heads), node.input(past_key));
    const Dims values =
        extended(head_dims(node.input(value), config.settings.key_heads), node.input(past_value));
    unify(queries[3], keys[3], "the head sizes of the query and the key");
    unify(keys[2], values[2], "the numbers of keys and of values");
    if (!config.settings.pad_masks && node.input(mask).rank() > 0) {
      const Dim covered = node.input(mask).dim(-1);
      require(!differ(covered, 1) || !differ(covered, keys[2]), "the mask is ",
              node.input(mask).type(), ", but there are ", keys[2], " keys");
    }
    require(!differ(floor_div(queries[1], keys[1]) * keys[1], queries[1]), queries[1],
            " query heads cannot share ", keys[1], " key heads");

    const Dims scores =
        scores_shape({broadcast(broadcast(queries[0], keys[0]), values[0]), queries[1], queries[2]},
                     {node.input(mask)});
    MaybeDims result;
    if (node.input(query).rank() == 4) result = join(scores, {values[3]});
    if (node.input(query).rank() == 3) result = Dims{scores[0], scores[2], scores[1] * values[3]};
    const Element element = node.input(query).element();
    node.set_output(0, element, result);
    node.set_output(1, element, keys);
    node.set_output(2, node.input(value).element(), values);
    node.set_output(3, element, join(scores, {keys[2]}));
  }

  // The keys or the values to attend to. Defines the output that holds them, if it is wanted.
  static Code cached(const Config& config, Emitter& code, Input fresh, Input past, size_t output) {
    if (!code.input(past) && !code.output(output)) return peek(code.input(fresh));
    include_kernel("attention_cache.hpp");
    const Code heads = code.input(fresh).rank() == 4 ? Code() : Code(config.settings.key_heads);
    Code cache =
        call("extend_cache", "ctx", peek(code.input(past)), peek(code.input(fresh)), heads);
    if (!code.output(output)) return cache;
    code.define(code.output(output), cache);
    return peek(code.output(output));
  }

  static Code first_position(const Config& config, const Node& node) {
    const Value past = node.input(past_key);
    Code held = past ? peek(past) + ".dim(2)" : Code();
    if (!config.queries_last) return held;
    return (past ? held + " + " : held) + peek(node.input(key)) + ".dim(-2) - " +
           peek(node.input(query)) + ".dim(-2)";
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("attention.hpp");
    const Element given = code.input(query).element();
    const Element values_given = code.input(value).element();
    const bool wide = config.wants_double || values_given == Element::float64;
    const Element element = wide ? Element::float64 : compute_element(given);
    const Code queries = converted(peek(code.input(query)), given, element);
    const Code keys = converted(cached(config, code, key, past_key, 1), given, element);
    const Code values =
        converted(cached(config, code, value, past_value, 2), values_given, element);

    ScoreCode terms;
    if (const Value term = code.input(mask)) {
      if (term.element() == Element::boolean) {
        terms.keep = peek(term);
      } else {
        terms.mask = converted(peek(term), term.element(), element);
      }
    }
    if (config.settings.uses_positions()) terms.past = first_position(config, code);
    terms.key_lengths = peek(code.input(key_lengths));
    const Code options = options_code(code, config.settings, terms);

    if (code.output(3)) {
      constexpr std::array stages{"scaled", "capped", "masked", "normalized"};
      const Code stage = Code("ScoreStage::") + stages.at(static_cast<size_t>(config.score_stage));
      define_converted(code, {code.output(3)},
                       call("attention_scores", "ctx", queries, keys, stage, options), element);
    }
    if (code.output())
      define_converted(code, {code.output()},
                       call("attention", "ctx", queries, keys, values, options), element);
  }
};

// The scores are never stored on a device.
bool runs_on_vulkan(const Node& node) {
  return has_no_doubles(node) && !Attention::extract_config(node).wants_double && !node.output(3);
}

// Lets a node that has no cache read its operands from before they were split into heads.
void absorb_layouts(Rewriter& node) {
  const Attention::Config config = Attention::extract_config(node);
  for (const Value extra : {node.input(past_key), node.input(key_lengths), node.output(1),
                            node.output(2), node.output(3)}) {
    if (extra) return;
  }
  FoundAttention found{.query = node.input(query),
                       .key = node.input(key),
                       .value = node.input(value),
                       .result = node.output(),
                       .settings = config.settings};
  if (const Value term = node.input(mask)) {
    if (term.element() != Element::boolean && term.element() != Element::float32) return;
    (term.element() == Element::boolean ? found.keep : found.mask) = term;
  }
  const std::optional<int64_t> size = found.query.dim(-1).constant();
  if (config.wants_double || config.queries_last || found.query.rank() != 4 || size.value_or(0) < 1)
    return;
  found.settings.scale = config.settings.scale.value_or(1 / std::sqrt(size.value_or(1)));
  fuse_attention(node, found);
}

}  // namespace

ONNXCONV_PLUGIN("attention", op<Attention>("Attention", since(23)), fused_attention_op(),
                lowering("vulkan", "Attention",
                         {.host_inputs = {key_lengths}, .supports = runs_on_vulkan}),
                rewrite("recognize_attention", stage::recognize, "MatMul", recognize_attention),
                rewrite("layouts_into_attention", stage::recognize, "Attention", absorb_layouts),
                rewrite("pick_token_earlier", stage::prune, "Gather", pick_token_earlier),
                rewrite("join_projections", stage::fold_weights, fused_attention,
                        join_projections));
