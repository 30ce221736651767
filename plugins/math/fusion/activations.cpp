// Activations that exporters write out, such as x * 0.5 * (1 + erf(x / sqrt(2))). Each is a
// polynomial in x and a gate, whose operand is a polynomial in x. Comparing coefficients finds
// them in whatever order the factors come.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "rewrites.hpp"

namespace fusion {
namespace {

// No known form has more steps between x and the gate, or between the gate and the result.
constexpr int max_steps = 6;

// The coefficients by the powers of x and of the gate. None is zero.
using Polynomial = std::map<std::pair<int, int>, double>;
using MaybePolynomial = std::optional<Polynomial>;

Polynomial number(double value) { return {{{0, 0}, value}}; }

Polynomial operator+(Polynomial sum, const Polynomial& other) {
  for (const auto& [powers, coefficient] : other) {
    sum[powers] += coefficient;
    if (sum[powers] == 0) sum.erase(powers);
  }
  return sum;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [first, left] : a) {
    for (const auto& [second, right] : b) {
      product = product + Polynomial{{{first.first + second.first, first.second + second.second},
                                      left * right}};
    }
  }
  return product;
}

// Exporters write constants with six digits or more.
bool is_near(double found, double expected) {
  return std::abs(found - expected) <= 1e-5 * std::abs(expected);
}

bool is_near(const MaybePolynomial& found, const Polynomial& expected) {
  return found && std::equal(found->begin(), found->end(), expected.begin(), expected.end(),
                             [](const auto& a, const auto& b) {
                               return a.first == b.first && is_near(a.second, b.second);
                             });
}

bool is_arithmetic(const Node& node) {
  const std::string op = node.op();
  return op == "Add" || op == "Sub" || op == "Mul" || op == "Div" || op == "Neg" || op == "Pow";
}

MaybePolynomial as_polynomial(Value value, Value x, Value gate, int steps = max_steps) {
  if (value == x) return Polynomial{{{1, 0}, 1}};
  if (value == gate) return Polynomial{{{0, 1}, 1}};
  if (const std::optional<double> known = number_within(value, x)) return number(*known);
  const Node node = value.producer();
  if (steps == 0 || !is_arithmetic(node)) return std::nullopt;
  const MaybePolynomial a = as_polynomial(node.input(0), x, gate, steps - 1);
  if (!a) return std::nullopt;
  if (node.is("Neg")) return *a * number(-1);
  const std::optional<double> known = number_within(node.input(1), x);
  if (node.is("Div")) return known ? MaybePolynomial(*a * number(1 / *known)) : std::nullopt;
  if (node.is("Pow")) {
    if (known != 2 && known != 3) return std::nullopt;
    return known == 2 ? *a * *a : *a * *a * *a;
  }
  const MaybePolynomial b = as_polynomial(node.input(1), x, gate, steps - 1);
  if (!b) return std::nullopt;
  return node.is("Mul") ? *a * *b : *a + *b * number(node.is("Add") ? 1 : -1);
}

// An op that gives `result`, provided that the gate's operand is right.
struct Form {
  const char* op;
  Polynomial result;
  Attributes attributes{};
};

Polynomial gated(double factor) { return {{{1, 1}, factor}}; }

// erf and tanh are odd, and TensorFlow writes 1 + erf(u) as 1 - erf(-u).
std::optional<Form> gelu_form(const Polynomial& operand, const Polynomial& expected,
                              const char* approximate) {
  for (const double sign : {1, -1}) {
    if (!is_near(operand, expected * number(sign))) continue;
    return Form{"Gelu",
                gated(0.5 * sign) + Polynomial{{{1, 0}, 0.5}},
                {{"approximate", std::string(approximate)}}};
  }
  return std::nullopt;
}

bool is_relu6(const Node& clip) {
  if (clip.opset() < 11) return clip.find<float>("min") == 0 && clip.find<float>("max") == 6;
  return clip.input(1).number() == 0 && clip.input(2).number() == 6;
}

std::optional<Form> form_of(const Node& gate, Value x) {
  const Node inner = gate.input(0).producer();
  if (gate.is("Tanh") && inner.is("Softplus") && inner.input(0) == x) return Form{"Mish", gated(1)};
  const MaybePolynomial operand = as_polynomial(gate.input(0), x, {});
  if (!operand) return std::nullopt;
  const Polynomial plain{{{1, 0}, 1}};
  if (gate.is("Erf")) return gelu_form(*operand, plain * number(std::numbers::sqrt2 / 2), "none");
  if (gate.is("Tanh")) {
    const Polynomial cubic = plain + Polynomial{{{3, 0}, 0.044715}};
    return gelu_form(*operand, cubic * number(std::sqrt(2 / std::numbers::pi)), "tanh");
  }
  if (gate.is("Sigmoid") && operand->size() == 1 && operand->contains({1, 0})) {
    return Form{"Swish", gated(1), {{"alpha", static_cast<float>(operand->begin()->second)}}};
  }
  if (gate.is("HardSigmoid") && operand == plain &&
      is_near(gate.get<float>("alpha", 0.2F), 1.0 / 6) && gate.get<float>("beta", 0.5F) == 0.5F) {
    return Form{"HardSwish", gated(1)};
  }
  if (gate.is("Clip") && is_relu6(gate) && operand == plain + number(3))
    return Form{"HardSwish", gated(1.0 / 6)};
  return std::nullopt;
}

// Follows the gate's only user, and its only user, until the result is complete.
Value find_result(Value gate, Value x, const Polynomial& expected) {
  Value value = gate;
  for (int step = 0; step < max_steps && value.has_one_user(); ++step) {
    const Node user = value.users().front();
    if (!is_arithmetic(user)) break;
    value = user.output();
    if (is_near(as_polynomial(value, x, gate), expected)) return value;
  }
  return {};
}

// Any value on the way to the gate may be x.
void recognize(Rewriter& gate) {
  if (gate.output().element() != Element::float32 || gate.output().is_exact()) return;
  Value x = gate.input(0);
  for (int step = 0; step <= max_steps && x; ++step) {
    if (const std::optional<Form> form = form_of(gate, x)) {
      if (const Value result = find_result(gate.output(), x, form->result)) {
        return gate.replace(result, gate.add(form->op, {x}, form->attributes, result.producer()));
      }
    }
    const Node producer = x.producer();
    if (!is_arithmetic(producer) && !producer.is("Softplus")) return;
    x = producer.input(producer.input(0).is_constant() ? 1 : 0);
  }
}

}  // namespace

Entries activation_rewrites() {
  Entries entries;
  for (const char* gate : {"Erf", "Tanh", "Sigmoid", "HardSigmoid", "Clip"}) {
    entries += rewrite("recognize_activation", stage::recognize, gate, recognize);
  }
  return entries;
}

}  // namespace fusion
