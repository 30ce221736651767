#include "hamming.hpp"

#include <numbers>

#include "onnxconv/sdk/composite.hpp"

using namespace onnxconv::sdk;

namespace {

Values hamming_window(Rewriter& node) {
  const auto number = [](double value) { return constant(Element::float64, {}, {value}); };
  const Value size = cast(node, node.input(0), Element::float64);
  const Value period = node.add("Sub", {size, number(node.get<bool>("periodic", true) ? 0 : 1)});
  const Value positions = cast(node, count_up(node, node.input(0)), Element::float64);
  const Value angles =
      node.add("Mul", {node.add("Div", {positions, period}), number(2 * std::numbers::pi)});
  const Value wave =
      node.add("Mul", {node.add("Cos", {angles}), number(node.get<float>("beta", 0.46F))});
  const Value window = node.add("Sub", {number(node.get<float>("alpha", 0.54F)), wave});
  return {cast(node, window, node.get<Element>("output_datatype", Element::float32))};
}

}  // namespace

Entries hamming_entries() { return composite<hamming_window>("HammingWindow", since(29)); }
