// Sizes and other integers as they are known before the model runs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "onnxconv/abi.h"

namespace onnxconv::sdk {

/// An integer, an expression over symbols such as `2 * seq + 1`, or unknown. Arithmetic never
/// fails: what it cannot express is unknown, which is always a legal answer.
class Dim {
 public:
  /// An unknown dim.
  Dim() = default;
  Dim(int64_t constant) : raw_{constant, OC_DIM_CONSTANT} {}
  explicit Dim(oc_dim raw) : raw_(raw) {}

  bool known() const { return raw_.expression != OC_DIM_UNKNOWN; }
  std::optional<int64_t> constant() const {
    return raw_.expression == OC_DIM_CONSTANT ? std::optional(raw_.constant) : std::nullopt;
  }
  oc_dim raw() const { return raw_; }

  /// Whether two dims are certainly equal. So `a != b` does not prove that they differ: see differ.
  friend bool operator==(Dim a, Dim b) {
    return a.known() && a.raw_.constant == b.raw_.constant &&
           a.raw_.expression == b.raw_.expression;
  }

 private:
  oc_dim raw_{0, OC_DIM_UNKNOWN};
};

using Dims = std::vector<Dim>;

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
Dim operator-(Dim a);
Dim floor_div(Dim a, Dim b);
Dim ceil_div(Dim a, Dim b);
Dim truncated_div(Dim a, Dim b);
Dim min(Dim a, Dim b);
Dim max(Dim a, Dim b);

/// The size that two dims broadcast to. Fails if they certainly cannot.
Dim broadcast(Dim a, Dim b);

/// Comparisons give 1, 0, or an expression with one of those values: `less(a, b) == 1` is a proof.
Dim equal(Dim a, Dim b);
Dim less(Dim a, Dim b);
/// `yes` if the condition is 1, and `no` if it is 0.
Dim select(Dim condition, Dim yes, Dim no);
/// Whether two dims are certainly not equal.
bool differ(Dim a, Dim b);

/// Real division, as an element of a float tensor. Only the three roundings can compute with it.
Dim ratio(Dim a, Dim b);
Dim floor(Dim a);
Dim ceil(Dim a);
Dim truncate(Dim a);

/// What a dim would be if no int32 or float on the way to it had wrapped or rounded.
Dim unrounded(Dim a);

}  // namespace onnxconv::sdk
