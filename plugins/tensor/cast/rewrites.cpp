#include "entries.hpp"

using namespace onnxconv::sdk;

namespace {

// The second input only lends its type, and need not be computed.
void drop_type_operand(Rewriter& node) {
  const onnxconv::CastOptions options = cast_options(node);
  node.replace(node.add("Cast", {node.input(0)},
                        {{"to", static_cast<int64_t>(target_type(node))},
                         {"saturate", static_cast<int64_t>(options.saturate)},
                         {"round_mode", std::string(name_of(options.round_mode))}}));
}

// Whether casting to `through` and back gives every value of `from` again.
bool survives(Element from, Element through) {
  using enum Element;
  if (through == float32 || through == float64) {
    return from == boolean || (bit_width(from) >= 16 && bit_width(from) < bit_width(through));
  }
  const bool whole = from == boolean || is_integer(from);
  return whole && is_integer(through) && bit_width(from) <= bit_width(through);
}

void cancel_round_trip(Rewriter& node) {
  const Node first = node.input(0).producer();
  const Element element = node.output().element();
  if (!first.is("Cast") || first.input(0).element() != element || element == Element::string)
    return;
  if (survives(element, first.output().element())) node.replace(first.input(0));
}

}  // namespace

Entries cast_rewrites() {
  return {rewrite("drop_type_operand", stage::tidy, "CastLike", drop_type_operand),
          rewrite("cancel_round_trip", stage::tidy, "Cast", cancel_round_trip)};
}
