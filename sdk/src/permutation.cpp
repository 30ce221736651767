#include "onnxconv/internal/permutation.hpp"

#include <algorithm>

#include "host.hpp"
#include "onnxconv/extensions.h"
#include "onnxconv/sdk/expression.hpp"

namespace onnxconv::sdk {

bool takes_any_layout(Node node) { return node.has(trait::any_layout) || Expression::of(node); }

Value before_swap(Value value) {
  Int64s order = permutation_of(value.producer()).value_or(Int64s());
  if (order.size() < 2) return {};
  std::iter_swap(order.end() - 2, order.end() - 1);
  return std::is_sorted(order.begin(), order.end()) ? value.producer().input(0) : Value();
}

void note_layout(Value value, const Int64s& permutation) {
  const auto* layout = static_cast<const oc_layout_extension*>(
      detail::host(&oc_host::extension, detail::to_text(OC_LAYOUT_EXTENSION)));
  if (layout == nullptr) return;
  layout->note_permutation(detail::session(), value.handle(), permutation.data(),
                           permutation.size());
  detail::check_session();
}

}  // namespace onnxconv::sdk
