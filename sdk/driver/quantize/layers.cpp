#include "sdk/driver/quantize/layers.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "onnxconv/kernels/panels.hpp"
#include "sdk/driver/quantize/affine.hpp"

namespace onnxconv::driver::quantize {
namespace {

int64_t product(const Shape& shape, size_t first = 0) {
  return std::accumulate(shape.begin() + static_cast<int64_t>(first), shape.end(), int64_t{1},
                         std::multiplies());
}

// Its fields are empty if the node has none of that name.
onnx::AttributeProto attribute(const onnx::NodeProto& node, std::string_view name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return found != node.attribute().end() ? *found : onnx::AttributeProto();
}

Shape ints(const onnx::NodeProto& node, const char* name, size_t count, int64_t fallback) {
  const onnx::AttributeProto found = attribute(node, name);
  Shape list(found.ints().begin(), found.ints().end());
  list.resize(count, fallback);
  return list;
}

bool holds_floats(const core::Value* value) {
  return value != nullptr && value->constant && core::element_type(value->type.element).is_float;
}

// The same numbers for each output, whichever way they lie. Exporters copy a tied table.
bool are_equal(const Layer& a, const Layer& b) {
  const auto is_matrix = [](const Layer& layer) { return layer.shape.size() == 2; };
  if (a.outputs != b.outputs || a.depth != b.depth) return false;
  if (!is_matrix(a) || !is_matrix(b)) return a.data == b.data && a.kind() == b.kind();
  const auto at = [](const Layer& layer, int64_t output, int64_t k) {
    return layer.data[layer.outer == 1 ? output * layer.depth + k : k * layer.outputs + output];
  };
  for (int64_t output = 0; output < a.outputs; ++output) {
    for (int64_t k = 0; k < a.depth; ++k) {
      if (at(a, output, k) != at(b, output, k)) return false;
    }
  }
  return true;
}

class Finder {
 public:
  explicit Finder(const FloatModel& model) : model_(model) {
    visit(model.proto().graph());
    for (Layer& layer : network_.layers) {
      if (layer.uses.front().multiplies() && !layer.is_shared())
        fold_affine(layer, model, readers_);
      add_source(layer);
    }
    find_producers();
    list_others();
  }

  Network take() { return std::move(network_); }

 private:
  void visit(const onnx::GraphProto& graph) {
    for (const onnx::ValueInfoProto& output : graph.output()) {
      readers_[output.name()].push_back(nullptr);
    }
    for (const onnx::NodeProto& node : graph.node()) {
      for (const std::string& input : node.input()) {
        readers_[input].push_back(&node);
      }
      for (const onnx::AttributeProto& body : node.attribute()) {
        if (body.has_g()) visit(body.g());
      }
      if (const core::Node* inferred = model_.inferred(node))
        add_layers(node, *inferred, &graph != &model_.proto().graph());
    }
  }

  void add_layers(const onnx::NodeProto& node, const core::Node& inferred, bool in_body) {
    const std::string& op = inferred.op;
    const auto use = [&](Kind kind, int operand) {
      return Use{kind, &node, &node, operand, in_body};
    };
    if (op == "MatMul") add(inferred, use(Kind::matrix, 1), 1);
    if (op == "Gemm") add_gemm(inferred, use(Kind::matrix, 1));
    if (op == "Conv") add_with_bias(inferred, use(Kind::filters, 1), 0);
    if (op == "Gather" && attribute(node, "axis").i() % 2 == 0)
      add(inferred, use(Kind::table, 0), 0);
    const bool recurs = op == "LSTM" || op == "GRU" || op == "RNN";
    if (recurs || op == "ConvTranspose") add(inferred, use(Kind::operand, 1), 1);
    if (recurs) add(inferred, use(Kind::operand, 2), 1);
  }

  void add_gemm(const core::Node& inferred, const Use& use) {
    const auto is_one = [&](const char* name) {
      const onnx::AttributeProto found = attribute(*use.node, name);
      return !found.has_name() || found.f() == 1;
    };
    if (!is_one("alpha") || !is_one("beta") || attribute(*use.node, "transA").i() != 0) return;
    add_with_bias(inferred, use, attribute(*use.node, "transB").i() != 0 ? 0 : 1);
  }

  void add_with_bias(const core::Node& inferred, Use use, size_t output_axis) {
    const core::Value* bias = inferred.inputs.size() > 2 ? inferred.inputs[2] : nullptr;
    if (bias != nullptr && inferred.inputs[1]->constant) {
      const int64_t outputs = inferred.inputs[1]->type.shape->at(output_axis).constant;
      use.bias = by_channel(bias, outputs, 0, 2);
      use.keeps_addend = use.bias.empty();
    }
    add(inferred, use, output_axis);
  }

  void add(const core::Node& inferred, const Use& use, size_t output_axis) {
    const core::Value* weights = inferred.inputs[static_cast<size_t>(use.operand)];
    if (!holds_floats(weights) || weights->type.element != core::element::float32) return;
    Layer layer{.uses = {use}, .data = static_cast<const float*>(weights->constant.get())};
    for (const core::Dim dim : *weights->type.shape) {
      layer.shape.push_back(dim.constant);
    }
    const int64_t size = product(layer.shape);
    const bool needs_matrix = use.kind == Kind::matrix || use.kind == Kind::table;
    if ((layer.shape.size() == 2) != needs_matrix || layer.shape.size() < 2 || size == 0 ||
        !std::all_of(layer.data, layer.data + size, [](float x) { return std::abs(x) < 1e18; })) {
      return;
    }
    layer.outputs = layer.shape[output_axis];
    layer.outer = output_axis == 0 ? 1 : layer.shape[0];
    layer.depth = size / layer.outputs;
    taken_.emplace(&inferred, weights);
    const auto twin = std::ranges::find_if(
        network_.layers, [&](const Layer& other) { return are_equal(other, layer); });
    twin != network_.layers.end() ? twin->uses.push_back(use) : network_.layers.push_back(layer);
  }

  void add_source(Layer& layer) {
    const auto use = std::ranges::find_if(layer.uses, &Use::multiplies);
    if (use == layer.uses.end() || use->in_body) return;
    Source source{.name = use->input(), .channels = layer.depth};
    if (use->kind == Kind::filters) {
      const size_t axes = layer.shape.size() - 2;
      source.groups = std::max<int64_t>(attribute(*use->node, "group").i(), 1);
      source.channels = layer.shape[1] * source.groups;
      source.kernel.assign(layer.shape.begin() + 2, layer.shape.end());
      source.dilations = ints(*use->node, "dilations", axes, 1);
      source.pads = ints(*use->node, "pads", 2 * axes, 0);
      for (size_t i = 0; attribute(*use->node, "auto_pad").s().starts_with("SAME") && i < 2 * axes;
           ++i) {
        source.pads[i] = source.kernel[i % axes] / 2 * source.dilations[i % axes];
      }
      layer.stride = product(ints(*use->node, "strides", axes, 1));
    }
    std::vector<Source>& sources = network_.sources;
    layer.source = std::ranges::find(sources, source) - sources.begin();
    if (layer.source == sources.size()) sources.push_back(source);
  }

  // Follows each layer's result through elementwise nodes, while nothing else reads it.
  void find_producers() {
    std::map<std::string, size_t> made_by;
    for (size_t i = 0; i < network_.layers.size(); ++i) {
      const Layer& layer = network_.layers[i];
      if (layer.source && !layer.is_shared()) made_by[layer.uses.front().last->output(0)] = i;
    }
    const auto is_elementwise = [&](const onnx::NodeProto* node) {
      const core::Node* inferred = node != nullptr ? model_.inferred(*node) : nullptr;
      return inferred != nullptr && (inferred->traits & OC_ELEMENTWISE) != 0;
    };
    for (const onnx::NodeProto& node : model_.proto().graph().node()) {
      for (const std::string& input : node.input()) {
        if (made_by.contains(input) && std::ranges::all_of(readers_[input], is_elementwise)) {
          made_by.emplace(node.output(0), made_by[input]);
        }
      }
    }
    for (size_t i = 0; const Source& source : network_.sources) {
      const auto reading = std::ranges::count(network_.layers, i++, &Layer::source);
      const bool joins =
          made_by.contains(source.name) && std::ssize(readers_[source.name]) == reading;
      network_.producers.push_back(joins ? std::optional(made_by[source.name]) : std::nullopt);
    }
  }

  void list_others() {
    constexpr size_t least_listed = 16384;
    for (const core::Node* node : model_.nodes()) {
      for (const core::Value* input : node->inputs) {
        if (!holds_floats(input) || input->type.count() < least_listed ||
            taken_.contains({node, input})) {
          continue;
        }
        const std::string reason =
            input->type.element == core::element::float32
                ? fmt::format("no narrow form suits this {} or its weights", node->op)
                : fmt::format("its weights are {}, and only float32 is quantized",
                              core::element_type(input->type.element).name);
        network_.others.push_back({node->name, Form::float32, reason});
      }
    }
  }

  const FloatModel& model_;
  Readers readers_;

  std::set<std::pair<const core::Node*, const core::Value*>> taken_;
  Network network_;
};

}  // namespace

int64_t Source::taps() const { return product(kernel); }

bool Source::is_padded() const { return std::ranges::any_of(pads, std::identity()); }

int64_t Layer::taps() const { return kind() == Kind::filters ? product(shape, 2) : 1; }

bool Layer::suits_integers(const Source& input) const {
  // Longer sums could overflow.
  constexpr int64_t most_terms = 32768;
  const bool depthwise = input.groups == outputs && input.groups == input.channels;
  return !is_shared() && depth <= most_terms && input.kernel.size() <= 3 &&
         (input.groups == 1 || depthwise || outputs / input.groups % panel_width == 0);
}

Network find_layers(const FloatModel& model) { return Finder(model).take(); }

}  // namespace onnxconv::driver::quantize
