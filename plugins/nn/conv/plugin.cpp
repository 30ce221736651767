// Conv as the standard has it. channels_last.cpp takes over the common cases.
#include "onnxconv/plugin.hpp"

#include "entries.hpp"
#include "onnxconv/sdk/convolution.hpp"

namespace {

using namespace onnxconv::sdk;

struct Conv {
  using Config = Convolution;

  static Config extract_config(const Node& node) { return Convolution::of(node); }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    const Value weights = node.input(1);
    const std::optional<size_t> axes = config.axes(x, weights);
    if (!axes) return node.set_output(0, x.element(), std::nullopt);

    unify(x.dim(1), weights.dim(1) * config.groups, "the channels of the input and the weights");
    require(weights.dim(0).constant().value_or(0) % config.groups == 0, "the ", weights.dim(0),
            " output channels do not divide into ", config.groups, " groups");
    require_rank(node.input(2), 1, 1);
    Dims shape{x.dim(0), unify(weights.dim(0), node.input(2).dim(0), "the filters and the biases")};
    for (size_t axis = 0; axis < *axes; ++axis) {
      shape.push_back(config.output_size(axis, x.dim(static_cast<int64_t>(axis) + 2), weights));
    }
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    config.add_window(options);
    options.add("groups", config.groups, 1);
    code.call("conv", code.input(0), code.input(1), code.input(2), options);
  }

  static Dim flops(const Config&, const Node& node) {
    const MaybeDims filters = node.input(1).shape();
    return filters ? 2 * node.output().size() * product(slice(*filters, 1)) : Dim();
  }
};

// The amounts, for every axis, by which a Pad node adds zeros. Empty if it does anything else.
Int64s zero_padding(const Node& pad, size_t rank) {
  if (!pad.is("Pad") || pad.opset() < 2 || pad.get<std::string>("mode", "constant") != "constant") {
    return {};
  }
  const Value filler = pad.attribute_or_input("value", 2, 11);
  const Value amounts = pad.attribute_or_input("pads", 1, 11);
  const Value axes = pad.input(3);
  if (filler && (filler.is_learned() || filler.number() != 0)) return {};
  if (amounts.is_learned() || (axes && !axes.ints())) return {};
  Int64s given = amounts.ints().value_or(Int64s());
  if (!axes || given.empty()) return given;
  const Int64s named = axes.ints().value_or(Int64s());
  Int64s all(2 * rank);
  for (size_t i = 0; i < named.size(); ++i) {
    all[normalize_axis(named[i], rank)] = given.at(i);
    all[normalize_axis(named[i], rank) + rank] = given.at(i + named.size());
  }
  return all;
}

void absorb_pad(Rewriter& conv) {
  constexpr int64_t widest = 1 << 16;
  const Node pad = conv.input(0).producer();
  const auto rank = static_cast<size_t>(conv.input(0).rank().value_or(0));
  const Convolution config = Convolution::of(conv);
  if (rank == 0 || config.auto_pad != "NOTSET") return;
  const Int64s amounts = zero_padding(pad, rank);
  if (amounts.size() != 2 * rank) return;
  Int64s pads;
  for (size_t i = 0; i < amounts.size(); ++i) {
    const bool spatial = i % rank >= 2;
    if (amounts[i] < 0 || amounts[i] > (spatial ? widest : 0)) return;
    if (spatial) pads.push_back(amounts[i] + (config.pads.empty() ? 0 : config.pads[pads.size()]));
  }
  const Values inputs{pad.input(0), conv.input(1), conv.input(2)};
  conv.replace(conv.copy(conv, inputs, {{"pads", pads}, {"auto_pad", config.auto_pad}}).front());
}

}  // namespace

ONNXCONV_PLUGIN("conv", op<Conv>("Conv", since(1)),
                rewrite("Pad into Conv", stage::fold_weights, "Conv", absorb_pad),
                channels_last_entries());
