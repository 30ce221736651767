// A Pad with zeros becomes a part of the pads of the Conv after it.
#include "entries.hpp"
#include "onnxconv/internal/convolution.hpp"

namespace {

using namespace onnxconv::sdk;

// The amounts, for every axis, by which a Pad node adds zeros. Empty if it does anything else.
Int64s zero_padding(const Node& pad, size_t rank) {
  if (!pad.is("Pad") || pad.opset() < 2 || pad.get<std::string>("mode", "constant") != "constant") {
    return {};
  }
  const Value filler = pad.attribute_or_input("value", 2, 11);
  const Value amounts = pad.attribute_or_input("pads", 1, 11);
  const std::optional<Int64s> axes = axes_or_first(pad.input(3), static_cast<int64_t>(rank));
  const std::optional<Int64s> given = amounts.ints();
  if (filler && (filler.is_learned() || filler.number() != 0)) return {};
  if (amounts.is_learned() || !axes || !given) return {};
  Int64s all(2 * rank);
  for (size_t i = 0; i < axes->size(); ++i) {
    all[normalize_axis((*axes)[i], rank)] = given->at(i);
    all[normalize_axis((*axes)[i], rank) + rank] = given->at(i + axes->size());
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

Entries padding_entries() {
  return rewrite("pad_into_conv", stage::fold_weights, "Conv", absorb_pad);
}
