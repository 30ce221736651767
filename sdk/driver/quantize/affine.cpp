#include "sdk/driver/quantize/affine.hpp"

#include <algorithm>
#include <cmath>

namespace onnxconv::driver::quantize {
namespace {

// `x * scale + shift`.
struct Step {
  std::vector<float> scale;
  std::vector<float> shift;
};

std::optional<Step> batch_norm(const onnx::NodeProto& proto, const core::Node& node,
                               int64_t channels) {
  float epsilon = 1e-5F;
  for (const onnx::AttributeProto& attribute : proto.attribute()) {
    if (attribute.name() == "epsilon") epsilon = attribute.f();
    if (attribute.name() == "training_mode" && attribute.i() != 0) return std::nullopt;
  }
  std::array<std::vector<float>, 4> lists;
  for (size_t i = 0; i < lists.size(); ++i) {
    lists[i] = by_channel(node.inputs[i + 1], channels, 0, 1);
    if (lists[i].empty()) return std::nullopt;
  }
  Step step{lists[0], lists[1]};
  for (size_t c = 0; c < step.scale.size(); ++c) {
    step.scale[c] /= std::sqrt(lists[3][c] + epsilon);
    step.shift[c] -= lists[2][c] * step.scale[c];
  }
  return step;
}

std::optional<Step> step_of(const onnx::NodeProto& proto, const core::Node& node,
                            const std::string& x, int64_t channels, size_t after) {
  if (node.opset < 7 || proto.input_size() < 2 || proto.output_size() != 1) return std::nullopt;
  const bool x_first = proto.input(0) == x;
  const auto& shape = node.inputs[x_first ? 0 : 1]->type.shape;
  const size_t rank = shape ? shape->size() : after + 1;
  if (node.op == "BatchNormalization") {
    return x_first && rank == after + 2 ? batch_norm(proto, node, channels) : std::nullopt;
  }
  std::vector<float> list = by_channel(node.inputs[x_first ? 1 : 0], channels, after, rank);
  if (list.empty()) return std::nullopt;
  const auto all = [&](float number) { return std::vector(list.size(), number); };
  if (node.op == "Add") return Step{all(1), list};
  if (node.op == "Mul") return Step{list, all(0)};
  if (!x_first || (node.op != "Sub" && node.op != "Div")) return std::nullopt;
  for (float& number : list) {
    number = node.op == "Sub" ? -number : 1 / number;
  }
  return node.op == "Sub" ? Step{all(1), list} : Step{list, all(0)};
}

// A mask is added, or a model rounds by adding a large number. A NaN fails too.
bool is_moderate(const std::vector<float>& numbers) {
  return std::ranges::all_of(numbers, [](float number) { return std::abs(number) < 4096; });
}

}  // namespace

const onnx::NodeProto* only_reader(const Readers& readers, const std::string& name) {
  const auto found = readers.find(name);
  return found != readers.end() && found->second.size() == 1 ? found->second.front() : nullptr;
}

std::vector<float> by_channel(const core::Value* value, int64_t channels, size_t after,
                              size_t rank) {
  if (value == nullptr || !value->constant || value->type.element != core::element::float32) {
    return {};
  }
  const std::vector<core::Dim>& shape = *value->type.shape;
  const auto* numbers = static_cast<const float*>(value->constant.get());
  const auto count = static_cast<size_t>(channels);
  if (shape.size() > rank) return {};
  if (value->type.count() == 1) return std::vector(count, *numbers);
  const bool suits = value->type.count() == count && shape.size() > after &&
                     shape[shape.size() - 1 - after].constant == channels;
  return suits ? std::vector(numbers, numbers + count) : std::vector<float>();
}

void fold_affine(Layer& layer, const FloatModel& model, const Readers& readers) {
  Use& use = layer.uses.front();
  const auto count = static_cast<size_t>(layer.outputs);
  const size_t after = use.kind == Kind::filters ? layer.shape.size() - 2 : 0;
  while (const onnx::NodeProto* next = only_reader(readers, use.last->output(0))) {
    const core::Node* node = model.inferred(*next);
    if (node == nullptr || node->graph != model.inferred(*use.node)->graph) return;
    const std::optional<Step> step =
        step_of(*next, *node, use.last->output(0), layer.outputs, after);
    if (!step || !is_moderate(step->scale) || !is_moderate(step->shift)) return;
    layer.factors.resize(count, 1);
    use.bias.resize(count, 0);
    for (size_t c = 0; c < count; ++c) {
      layer.factors[c] *= step->scale[c];
      use.bias[c] = use.bias[c] * step->scale[c] + step->shift[c];
    }
    use.last = next;
  }
}

}  // namespace onnxconv::driver::quantize
