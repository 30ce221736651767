// Residuals and activations, which a layer applies while its results are still in the cache.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <utility>

#include "onnxconv/internal/fusing.hpp"
#include "onnxconv/sdk/glsl.hpp"
#include "onnxconv/sdk/layer_shaders.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {
namespace {

// A file cannot have attributes with this prefix, so an activation is always our own code.
constexpr const char* clamp_attribute = "onnxconv_clamp";
constexpr const char* activation_attribute = "onnxconv_activation";
// The indices of the inputs that are its lists.
constexpr const char* lists_attribute = "onnxconv_lists";
constexpr size_t first_list = 16;
constexpr float infinity = std::numeric_limits<float>::infinity();

// A number that can be written into the source.
std::optional<float> literal(Value value) {
  const std::optional<double> number = value.is_learned() ? std::nullopt : value.number();
  return number ? std::optional(static_cast<float>(*number)) : std::nullopt;
}

// The kernels cope with a residual that broadcasts, but gain nothing from it. The batch is often 1.
bool may_have_same_shape(Value a, Value b) {
  if (!a.rank() || a.rank() != b.rank()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    const bool one_is_one = (a.dim(axis) == 1) != (b.dim(axis) == 1);
    if (differ(a.dim(axis), b.dim(axis)) || (axis > 0 && one_is_one)) return false;
  }
  return true;
}

bool absorb_residual(Rewriter& layer, const Node& user) {
  const Value y = layer.output();
  const bool adds = user.is("Add") || (user.is("Sum") && user.inputs().size() == 2);
  const Value other = user.input(user.input(0) == y ? 1 : 0);
  // A kernel may add the residual before its sums are complete.
  if (!adds || y.is_exact() || layer.input(residual_input) || other == y ||
      !may_have_same_shape(y, other)) {
    return false;
  }
  Values inputs = layer.inputs();
  inputs.resize(std::max(inputs.size(), residual_input + 1));
  inputs[residual_input] = other;
  layer.replace(user.output(), layer.copy(layer, inputs).front());
  return true;
}

std::optional<float> clip_bound(const Node& clip, const char* name, size_t index, float fallback) {
  if (clip.opset() < 11) {
    // These opsets default to the largest finite number.
    return clip.get<float>(name, std::copysign(std::numeric_limits<float>::max(), fallback));
  }
  return clip.input(index) ? literal(clip.input(index)) : fallback;
}

bool absorb_clamp(Rewriter& layer, const Node& user) {
  std::optional<float> low = 0.0F;
  std::optional<float> high = infinity;
  if (user.is("Clip")) {
    low = clip_bound(user, "min", 1, -infinity);
    high = clip_bound(user, "max", 2, infinity);
  } else if (!user.is("Relu")) {
    return false;
  }
  if (user.input(0) != layer.output() || !low || !high || !(*low <= *high)) return false;
  const Attributes bounds{{clamp_attribute, std::vector{*low, *high}}};
  layer.replace(user.output(), layer.copy(layer, layer.inputs(), bounds).front());
  return true;
}

// Elementwise nodes that depend on one value, on literals and on a few constants for each channel.
class Region {
 public:
  struct Member {
    Value value;
    Expression expression;
    // Of this member and the earlier ones.
    Values lists = {};
  };

  Region(Value start, size_t most_lists)
      : members_{{start, Expression::argument(0)}}, most_lists_(most_lists) {}

  const Member& last() const { return members_.back(); }

  // Adds one more node, if one qualifies.
  bool grow() {
    constexpr size_t most_nodes = 12;
    for (size_t i = 0; i < members_.size() && members_.size() <= most_nodes; ++i) {
      for (const Node& user : members_[i].value.users()) {
        Values lists = last().lists;
        const std::optional<Expression> expression = expression_of(user, lists);
        if (!expression || lists.size() > most_lists_) continue;
        members_.push_back({user.output(), *expression, lists});
        return true;
      }
    }
    return false;
  }

  // Whether nothing outside needs any value but the last.
  bool closed() const {
    return std::all_of(members_.begin(), members_.end() - 1, [&](const Member& member) {
      const std::vector<Node> users = member.value.users();
      return !member.value.is_graph_output() &&
             std::all_of(users.begin(), users.end(),
                         [&](const Node& user) { return find(user.output()) != nullptr; });
    });
  }

 private:
  const Member* find(Value value) const {
    const auto found = std::find_if(members_.begin(), members_.end(),
                                    [&](const Member& member) { return member.value == value; });
    return found == members_.end() ? nullptr : &*found;
  }

  std::optional<Expression> expression_of(const Node& node, Values& lists) const {
    const std::optional<Expression> own = Expression::of(node);
    if (!own || find(node.output()) != nullptr) return std::nullopt;
    std::vector<Expression> arguments;
    for (const Value input : node.inputs()) {
      const bool keeps_rank = input.rank().value_or(0) <= members_.front().value.rank().value_or(1);
      if (const Member* member = find(input)) {
        arguments.push_back(member->expression);
      } else if (keeps_rank && !own->uses(arguments.size())) {
        arguments.emplace_back();
      } else if (const std::optional<float> number = literal(input); number && keeps_rank) {
        arguments.push_back(Expression::number(*number));
      } else if (is_per_channel(input, members_.front().value, -1)) {
        const auto index = static_cast<size_t>(std::ranges::find(lists, input) - lists.begin());
        if (index == lists.size()) lists.push_back(input);
        arguments.push_back(Expression::argument(index + 1));
      } else {
        return std::nullopt;
      }
    }
    return own->substitute(arguments);
  }

  std::vector<Member> members_;
  size_t most_lists_;
};

void absorb_activation(Rewriter& layer, size_t most_lists) {
  std::optional<Region::Member> end;
  for (Region region(layer.output(), most_lists); region.grow();) {
    if (region.closed()) end = region.last();
  }
  if (!end) return;
  const bool is_uniform =
      std::ranges::all_of(end->lists, [](Value list) { return list.size() == 1; });
  for (Value& list : end->lists) {
    const int64_t channels = *layer.output().dim(-1).constant();
    if (is_uniform || list.size() == channels) continue;
    const std::vector<double> same(static_cast<size_t>(channels), *list.number());
    list = constant(Element::float32, {channels}, same, list);
  }
  Values inputs = layer.inputs();
  Attributes attributes;
  LayerFunctions{LayerFunctions::of(layer).clamp, end->expression, end->lists}.add_to(inputs,
                                                                                      attributes);
  layer.replace(end->value, layer.copy(layer, inputs, attributes).front());
}

void absorb_next(Rewriter& layer, size_t most_lists) {
  const LayerFunctions functions = LayerFunctions::of(layer);
  if (functions.activation) return;
  if (functions.clamp.empty() && layer.output().has_one_user()) {
    const Node user = layer.output().users().front();
    if (absorb_residual(layer, user) || absorb_clamp(layer, user)) return;
  }
  absorb_activation(layer, most_lists);
}

// "my_layer" for the op "DOMAIN::MyLayer".
std::string shader_name(const std::string& op) {
  std::string name;
  for (const unsigned char letter : op.substr(op.rfind(':') + 1)) {
    if (std::isupper(letter) != 0 && !name.empty()) name += '_';
    name += static_cast<char>(std::tolower(letter));
  }
  return name;
}

Code shader_with_activation(const std::string& name, const Expression& activation, size_t lists) {
  const std::string file = "vulkan_" + name + ".comp";
  require(!kernel_text(file).empty(), "a layer with an activation needs the shader ", file);
  const std::optional<std::string> function = glsl_function(activation, 1 + lists, "activation");
  require(function.has_value(), "its activation has no translation to GLSL");
  return add_shader(name + "_" + formula_word(activation),
                    *function + "\n#define ACTIVATION_LISTS " + std::to_string(lists) + "\n" +
                        glsl_include(file));
}

// An Activation is made of its function or its shaders, and then its lists.
void add_activation(Options& options, std::vector<Code> parts, const Values& lists) {
  parts.insert(parts.end(), lists.begin(), lists.end());
  options.add("activation", parts.size() == 1 ? parts.front() : Code::braced(parts));
}

}  // namespace

LayerFunctions LayerFunctions::of(const Node& layer, const std::string& suffix) {
  LayerFunctions functions{layer.get<std::vector<float>>(clamp_attribute + suffix, {}), {}};
  if (const auto strings = layer.find<std::vector<std::string>>(activation_attribute + suffix)) {
    functions.activation = Expression::from_strings(*strings);
  }
  for (const int64_t index : layer.get<Int64s>(lists_attribute + suffix, {})) {
    functions.lists.push_back(layer.input(static_cast<size_t>(index)));
  }
  return functions;
}

void LayerFunctions::add_to(Values& inputs, Attributes& attributes,
                            const std::string& suffix) const {
  attributes.emplace_back(clamp_attribute + suffix, clamp);
  if (activation) attributes.emplace_back(activation_attribute + suffix, activation->to_strings());
  if (lists.empty()) return;
  Int64s indices;
  inputs.resize(std::max(inputs.size(), first_list));
  for (const Value list : lists) {
    indices.push_back(std::ssize(inputs));
    inputs.push_back(list);
  }
  attributes.emplace_back(lists_attribute + suffix, indices);
}

void LayerFunctions::add_options(Options& options) const {
  if (!clamp.empty()) {
    Options bounds;
    if (clamp[0] != -infinity) bounds.add("low", clamp[0]);
    if (clamp[1] != infinity) bounds.add("high", clamp[1]);
    options.add("clamp", bounds);
  }
  if (activation) add_activation(options, {function_code(*activation, 1 + lists.size())}, lists);
}

void accept_epilogue(const Node& layer) {
  layer.ignore(clamp_attribute);
  layer.ignore(activation_attribute);
  layer.ignore(lists_attribute);
}

void infer_layer(Inference& layer, const MaybeDims& sums) {
  const Value bias = layer.input(bias_input);
  const Value residual = layer.input(residual_input);
  for (const Value addend : {bias, residual}) {
    require(!addend || addend.element() == Element::float32, "its input ", addend.name(), " is ",
            addend.element(), ", but must be float");
  }
  require(!sums || !sums->empty(), "a layer's result needs an axis of channels");
  if (bias && sums) unify(bias.size(), sums->back(), "the biases and the channels");
  layer.set_output(0, Element::float32, residual ? broadcast(sums, residual.shape()) : sums);
}

void add_epilogue(const Node& layer, Options& options) {
  add_epilogue(layer, options, {shader_name(layer.op())});
}

void add_epilogue(const Node& layer, Options& options, const std::vector<std::string>& shaders) {
  options.add("bias", layer.input(bias_input)).add("residual", layer.input(residual_input));
  LayerFunctions functions = LayerFunctions::of(layer);
  if (!functions.activation || !is_on_device(layer)) return functions.add_options(options);
  const Expression activation = *std::exchange(functions.activation, std::nullopt);
  functions.add_options(options);
  std::vector<Code> variants;
  variants.reserve(shaders.size());
  for (const std::string& name : shaders) {
    variants.push_back(shader_with_activation(name, activation, functions.lists.size()));
  }
  add_activation(options, variants, functions.lists);
}

void absorb_epilogue(Rewriter& layer) { absorb_next(layer, 0); }

void absorb_epilogue_by_channel(Rewriter& layer) {
  // As many lists as an Activation takes. Nothing in the file bounds a declared count of channels.
  constexpr size_t most_lists = 3;
  constexpr int64_t most_channels = 1 << 20;
  const std::optional<int64_t> channels = layer.output().dim(-1).constant();
  absorb_next(layer, channels && *channels <= most_channels ? most_lists : 0);
}

}  // namespace onnxconv::sdk
