#include "activations.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

using namespace onnxconv::sdk;

namespace {

struct Function {
  std::string_view name;
  const char* kind;
  size_t parameters = 0;
  std::array<float, 2> defaults = {};
};

constexpr std::array<Function, 11> functions{{
    {"Sigmoid", "sigmoid"},
    {"Tanh", "tanh"},
    {"Relu", "relu"},
    {"Affine", "affine", 2, {1, 0}},
    {"LeakyRelu", "leaky_relu", 1, {0.01F}},
    {"ThresholdedRelu", "thresholded_relu", 1, {1}},
    {"ScaledTanh", "scaled_tanh", 2, {1, 1}},
    {"HardSigmoid", "hard_sigmoid", 2, {0.2F, 0.5F}},
    {"Elu", "elu", 1, {1}},
    {"Softsign", "softsign"},
    {"Softplus", "softplus"},
}};

// Exporters differ in how they capitalize these.
bool same_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

const Function& find_function(const std::string& name) {
  std::string allowed;
  for (const Function& function : functions) {
    if (same_name(function.name, name)) return function;
    allowed.append(allowed.empty() ? "" : ", ").append(function.name);
  }
  fail("the activation ", name, " is not one of ", allowed);
}

}  // namespace

Activations read_activations(const Node& node, const std::vector<std::string>& usual,
                             int64_t directions) {
  const std::array given{node.get<std::vector<float>>("activation_alpha", {}),
                         node.get<std::vector<float>>("activation_beta", {})};
  auto names = node.get<std::vector<std::string>>("activations", {});
  if (names.empty()) return {};
  const size_t count = usual.size() * static_cast<size_t>(directions);
  // RNN's schema lists two functions by default, whatever the direction.
  if (node.is("RNN") && names.size() == 2) names.resize(count);
  require(names.size() == count, "there are ", names.size(), " activations, but there must be ",
          count);

  Activations activations;
  bool all_usual = true;
  // Each function takes the next alpha and the next beta, if it has such a parameter.
  std::array<size_t, 2> taken{};
  for (const std::string& name : names) {
    const Function& function = find_function(name);
    all_usual = all_usual && function.name == usual[activations.size() % usual.size()];
    GateActivation& activation = activations.emplace_back(GateActivation{function.kind, {}});
    for (size_t i = 0; i < function.parameters; ++i) {
      activation.parameters.push_back(taken[i] < given[i].size() ? given[i][taken[i]++]
                                                                 : function.defaults[i]);
    }
  }
  return all_usual ? Activations() : activations;
}

Code activations_code(const Activations& activations) {
  std::vector<Code> items;
  for (const GateActivation& activation : activations) {
    std::vector<Code> members{Code("GateFunction::") + activation.kind};
    members.insert(members.end(), activation.parameters.begin(), activation.parameters.end());
    items.push_back(Code::braced(members));
  }
  return items.empty() ? Code() : "{" + Code::braced(items) + "}";
}
