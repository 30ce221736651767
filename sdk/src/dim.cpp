#include "onnxconv/sdk/dim.hpp"

#include "host.hpp"

namespace onnxconv::sdk {
namespace {

Dim apply(int32_t operation, Dim a, Dim b = 0) {
  return Dim(detail::host(&oc_host::dim_apply, operation, a.raw(), b.raw()));
}

}  // namespace

Dim operator+(Dim a, Dim b) { return apply(OC_ADD, a, b); }
Dim operator-(Dim a, Dim b) { return a + -b; }
Dim operator*(Dim a, Dim b) { return apply(OC_MULTIPLY, a, b); }
Dim operator-(Dim a) { return a * -1; }
Dim floor_div(Dim a, Dim b) { return apply(OC_FLOOR_DIV, a, b); }
Dim ceil_div(Dim a, Dim b) { return -floor_div(-a, b); }
Dim truncated_div(Dim a, Dim b) { return apply(OC_TRUNCATED_DIV, a, b); }
Dim min(Dim a, Dim b) { return apply(OC_MIN, a, b); }
Dim max(Dim a, Dim b) { return apply(OC_MAX, a, b); }
Dim equal(Dim a, Dim b) { return apply(OC_EQUAL, a, b); }
Dim less(Dim a, Dim b) { return apply(OC_LESS, a, b); }
bool differ(Dim a, Dim b) { return equal(a, b) == 0; }
Dim ratio(Dim a, Dim b) { return apply(OC_RATIO, a, b); }
Dim floor(Dim a) { return apply(OC_FLOOR, a); }
Dim ceil(Dim a) { return apply(OC_CEIL, a); }
Dim truncate(Dim a) { return apply(OC_TRUNCATE, a); }
Dim unrounded(Dim a) { return apply(OC_UNROUNDED, a); }

Dim broadcast(Dim a, Dim b) {
  if (differ(a, b) && differ(a, 1) && differ(b, 1)) fail("cannot broadcast dims ", a, " and ", b);
  return apply(OC_BROADCAST, a, b);
}

Dim select(Dim condition, Dim yes, Dim no) {
  if (const auto known = condition.constant()) return *known != 0 ? yes : no;
  return no + condition * (yes - no);
}

}  // namespace onnxconv::sdk
