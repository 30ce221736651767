#include "sdk/driver/quantize/costs.hpp"

#include <algorithm>

#include "sdk/driver/quantize/forms.hpp"
#include "sdk/driver/quantize/rounding.hpp"

namespace onnxconv::driver::quantize {
namespace {

// In the time of one float multiply-add in a large product. They lie between those of processors
// with and without instructions for 8 bits.
constexpr double integer_product = 0.35;
constexpr double winograd_product = 0.55;
constexpr double depthwise_product = 2.5;
constexpr double narrow_row_product = 1.5;
constexpr double read_byte = 3;
constexpr double widen_weight = 8;
constexpr double scale_sum = 6;
constexpr double round_number = 10;
constexpr double dynamic_passes = 3;
constexpr double call = 30'000;

// What the less preferred of time and size counts.
constexpr double size_for_speed = 0.3;
constexpr double time_for_size = 0.02;

double weight_bytes(Form form) {
  if (form == Form::int4) return 0.5 + 4.5 / nibbles_in_block;
  return form == Form::float32 ? 4 : form == Form::float16 ? 2 : 1;
}

double file_bytes(const Layer& layer, Form form) {
  constexpr double node = 150;
  const auto outputs = static_cast<double>(layer.outputs);
  const double weights = outputs * static_cast<double>(layer.depth) * weight_bytes(form);
  if (form == Form::float32) return weights;
  if (form == Form::float16 || form == Form::int4) return weights + node;
  return weights + (rounds_input(form) ? 12 * outputs + 5 * node : 4 * outputs + node);
}

}  // namespace

Costs::Costs(const Network& network, const std::vector<Observed>& observed, bool prefer_size,
             bool allows_int4)
    : network_(network),
      observed_(observed),
      readers_(network.sources.size()),
      products_(network.layers.size()) {
  double bytes = 1;
  for (size_t i = 0; const Layer& layer : network.layers) {
    float_time_ += time(layer, Form::float32);
    bytes += file_bytes(layer, Form::float32);
    if (layer.source) readers_[*layer.source].push_back(i);
    ++i;
  }
  for (size_t i = 0; i < network.sources.size(); ++i) {
    if (network.producers[i]) products_[*network.producers[i]].push_back(i);
  }
  time_weight_ = (prefer_size ? time_for_size : 1) / float_time_;
  size_weight_ = (prefer_size ? 1 : size_for_speed) / bytes;
  for (const Layer& layer : network.layers) {
    candidates_.push_back(candidates_of(layer, prefer_size, allows_int4));
  }
}

double Costs::time(const Layer& layer, Form form) const {
  if (std::ranges::none_of(layer.uses, &Use::multiplies)) return call;
  // A body most often takes one step of a stream or of a text.
  const Source source = layer.source ? network_.sources[*layer.source] : Source();
  const double rows =
      layer.source ? observed_[*layer.source].positions / static_cast<double>(layer.stride) : 1;
  const auto weights = static_cast<double>(layer.outputs * layer.depth);
  const double sums = rows * static_cast<double>(layer.outputs);
  const bool depthwise = source.groups > 1 && source.groups == source.channels;
  const bool winograd = layer.stride == 1 && !source.kernel.empty() && source.kernel.back() == 3;
  double product = depthwise ? depthwise_product : winograd ? winograd_product : 1;
  double memory = weights * weight_bytes(form) * read_byte;
  double rest = call;
  if (rounds_input(form)) {
    if (!depthwise) product = integer_product;
    rest += sums * scale_sum;
  } else if (form != Form::float32 && layer.kind() != Kind::filters && rows <= 3) {
    product = narrow_row_product;
  } else if (form != Form::float32) {
    rest += weights * widen_weight;
    // Filters are widened in a pass of their own.
    if (layer.kind() == Kind::filters) memory = weights * weight_bytes(Form::float32) * read_byte;
  }
  // The next weights arrive while the products are summed, but not all of them.
  const double products = rows * weights * product;
  return std::max(products, memory) + 0.3 * std::min(products, memory) + rest;
}

double Costs::cost(const Layer& layer, Form form) const {
  return time_weight_ * time(layer, form) + size_weight_ * file_bytes(layer, form);
}

std::vector<Form> Costs::candidates_of(const Layer& layer, bool prefer_size,
                                       bool allows_int4) const {
  std::vector<Form> forms{Form::float32};
  const auto offer = [&](Form form) {
    if (cost(layer, form) < cost(layer, Form::float32)) forms.push_back(form);
  };
  if (fits_float16(layer)) offer(Form::float16);
  offer(Form::int8);
  double quickest = time(layer, Form::int8);
  if (layer.source && observed_[*layer.source].is_usable() &&
      layer.suits_integers(network_.sources[*layer.source])) {
    // Even where it gains nothing itself, it may spare its neighbours their floats.
    forms.push_back(Form::static8);
    if (layer.kind() == Kind::matrix && !prefer_size) offer(Form::dynamic8);
    quickest = std::min(quickest, time(layer, Form::static8));
  }
  const bool has_blocks = allows_int4 && layer.kind() != Kind::operand &&
                          layer.depth / layer.taps() >= nibbles_in_block;
  if (has_blocks && (prefer_size || time(layer, Form::int4) < 0.9 * quickest)) offer(Form::int4);
  return forms;
}

double Costs::rounding_cost(const Plan& plan, size_t source) const {
  const auto count = [&](Form form) {
    return std::ranges::count(readers_[source], form, [&](size_t layer) { return plan[layer]; });
  };
  const std::optional<size_t> producer = network_.producers[source];
  const bool is_fused = producer && rounds_input(plan[*producer]) &&
                        count(Form::static8) == std::ssize(readers_[source]);
  const double passes = static_cast<double>(count(Form::static8) > 0 && !is_fused) +
                        (count(Form::dynamic8) > 0 ? dynamic_passes : 0);
  const double numbers =
      observed_[source].positions * static_cast<double>(network_.sources[source].channels);
  return time_weight_ * passes * (numbers * round_number + call);
}

double Costs::total(const Plan& plan) const {
  double sum = 0;
  for (size_t i = 0; i < plan.size(); ++i) {
    sum += cost(network_.layers[i], plan[i]);
  }
  for (size_t i = 0; i < network_.sources.size(); ++i) {
    sum += rounding_cost(plan, i);
  }
  return sum;
}

double Costs::around(const Plan& plan, size_t layer) const {
  const Layer& own = network_.layers[layer];
  double total = cost(own, plan[layer]) + (own.source ? rounding_cost(plan, *own.source) : 0);
  for (const size_t source : products_[layer]) {
    total += rounding_cost(plan, source);
  }
  return total;
}

}  // namespace onnxconv::driver::quantize
