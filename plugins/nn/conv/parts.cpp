// Joining or parting channels copies every pixel. A pointwise layer next to that can instead read
// the parts where they lie, or compute each by itself.
#include <algorithm>

#include "channels_last.hpp"
#include "entries.hpp"
#include "onnxconv/internal/fusing.hpp"
#include "onnxconv/internal/packing.hpp"
#include "onnxconv/internal/slicing.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::Packing;
using onnxconv::panel_width;

// A pointwise layer whose x is in parts. The attribute `parts` says which inputs those are.
struct ConcatAndConv {
  static constexpr const char* name = "onnxconv::ConcatAndConv";
  static constexpr PackedInput weights{.packing = {.layout = Packing::filters},
                                       .scales = scales_input};

  struct Config {
    Values parts;
    int64_t outputs;
  };

  static Config extract_config(const Node& node) {
    accept_epilogue(node);
    node.ignore(packed_attribute);
    Config config{{}, node.get<int64_t>("outputs")};
    for (const int64_t index : node.get<Int64s>("parts")) {
      config.parts.push_back(required_input(node, static_cast<size_t>(index)));
    }
    return config;
  }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(0), 1, onnxconv::max_rank);
    MaybeDims shape = node.input(0).shape();
    for (size_t axis = 0; shape && axis + 1 < shape->size(); ++axis) {
      for (const Value part : config.parts) {
        const Dim own = part.dim(static_cast<int64_t>(axis));
        (*shape)[axis] = unify((*shape)[axis], own, "the dims off the axis");
      }
    }
    if (shape) shape->back() = config.outputs;
    infer_layer(node, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    options.add_unless(config.outputs % panel_width == 0, "outputs", config.outputs);
    add_epilogue(code, options);
    include_kernel("concat_and_conv.hpp");
    code.call("concat_and_conv", config.parts, weights.code(code), options);
  }

  static Dim flops(const Config&, const Node& node) {
    return 2 * node.output().size() * node.input(1).dim(is_packed(node) ? -2 : 1);
  }

  static void pack(Rewriter& layer) { pack_inputs(layer, {weights}); }
};

// Whether a user of `x` is a pointwise layer that has no better use for its kernel.
bool could_read_parts(const Node& layer, Value x) {
  const Values inputs = layer.inputs();
  if (!is_pointwise(layer) || layer.input(0) != x || std::ranges::count(inputs, x) != 1) {
    return false;
  }
  const bool expands = layer.output().has_one_user() && layer.output().users()[0].is(depthwise_op);
  return !expands && layer.get<int64_t>("outputs") >= panel_width / 2;
}

void absorb_concat(Rewriter& layer) {
  if (!target_device().empty()) return;
  const Value x = layer.input(0);
  const Node concat = x.producer();
  if (!concat.is("Concat") || !x.rank() || x.is_graph_output()) return;
  const auto axis = concat.get<int64_t>("axis", 1);
  if (axis != -1 && axis + 1 != x.rank()) return;
  const Values parts = concat.inputs();
  // Each change of width costs another pass over the results, which must be less than the copy.
  int64_t passes = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].dim(-1).constant().value_or(0) < panel_width / 2) return;
    if (i > 0 && parts[i].dim(-1) != parts[i - 1].dim(-1)) ++passes;
  }
  int64_t spared = x.dim(-1).constant().value_or(0);
  for (const Node& user : x.users()) {
    if (!could_read_parts(user, x)) return;
    spared -= passes * user.get<int64_t>("outputs");
    if (spared <= 0) return;
  }
  Values inputs = layer.inputs();
  inputs.resize(scales_input + 1);
  inputs[0] = parts.front();
  Attributes attributes{{"outputs", layer.get<int64_t>("outputs")}};
  LayerFunctions::of(layer).add_to(inputs, attributes);
  Int64s indices{0};
  for (size_t i = 1; i < parts.size(); ++i) {
    indices.push_back(std::ssize(inputs));
    inputs.push_back(parts[i]);
  }
  attributes.emplace_back("parts", indices);
  layer.replace(layer.add(ConcatAndConv::name, inputs, attributes));
}

// The values that take all of y's channels between them, each once, or none.
std::vector<std::pair<Value, Columns>> parts_of(Value y) {
  std::vector<std::pair<Value, Columns>> parts;
  for (const Node& user : y.users()) {
    if (!user) return {};
    for (const Value part : user.outputs()) {
      const std::optional<Columns> run = Columns::of(part);
      if (!run || run->whole != y) return {};
      parts.emplace_back(part, *run);
    }
  }
  std::ranges::sort(parts, {}, [](const auto& part) { return part.second.start; });
  int64_t end = 0;
  for (const auto& [part, run] : parts) {
    // A part that ends inside a panel would leave lanes idle.
    if (run.start != end || end % panel_width != 0) return {};
    end += run.width;
  }
  return y.dim(-1) == end && !y.is_graph_output() ? parts : decltype(parts)();
}

void split_layer(Rewriter& layer) {
  const Value weights = layer.input(1);
  if (!is_pointwise(layer) || layer.input(residual_input) || !weights.has_one_user()) return;
  const auto parts = parts_of(layer.output());
  // Each part reads x again, which must be less than the copy's reading and writing.
  const int64_t again = (std::ssize(parts) - 1) * weights.dim(1).constant().value_or(0);
  if (parts.size() < 2 || again > 4 * layer.get<int64_t>("outputs")) return;
  for (const auto& [part, columns] : parts) {
    const Value start = constant({columns.start});
    const Value end = constant({columns.start + columns.width});
    Values inputs = layer.inputs();
    for (size_t i = 1; i < inputs.size(); ++i) {
      if (!inputs[i] || inputs[i].size() == 1) continue;
      inputs[i] = layer.add("Slice", {inputs[i], start, end, constant({i == 1 ? 0 : -1})});
    }
    layer.replace(part, layer.copy(layer, inputs, {{"outputs", columns.width}}).front());
  }
}

}  // namespace

Entries parts_entries() {
  return {op<ConcatAndConv>(ConcatAndConv::name, since(1)),
          rewrite("split_conv", stage::epilogue, dense_op, split_layer),
          rewrite("concat_into_conv", stage::finish, dense_op, absorb_concat),
          rewrite("pack_conv", stage::pack, ConcatAndConv::name, ConcatAndConv::pack)};
}
