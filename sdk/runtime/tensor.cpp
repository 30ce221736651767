#include "onnxconv/runtime/tensor.hpp"

namespace onnxconv {

ONNXCONV_SHARED void check_input(const char* name, const Shape& found, const Shape& expected) {
  if (found.size() != expected.size()) {
    fail("input ", name, " has the shape ", found, ", but must have rank ", expected.size());
  }
  for (int i = 0; i < found.size(); ++i) {
    if (expected[i] >= 0 && found[i] != expected[i]) {
      fail("input ", name, " has the shape ", found, ", but dim ", i, " must be ", expected[i]);
    }
  }
}

ONNXCONV_SHARED void check_symbol(const char* symbol, int64_t size, const char* input,
                                  int64_t found) {
  if (found == size) return;
  fail("the dim ", symbol, " is ", found, " in input ", input, ", but ", size,
       " where it first appears. If they may differ, convert with --untie-dims");
}

ONNXCONV_SHARED void check_inferred(const char* name, const Shape& found, const Shape& inferred) {
  if (found != inferred) fail(name, " has the shape ", found, ", but ", inferred, " was inferred");
}

}  // namespace onnxconv
