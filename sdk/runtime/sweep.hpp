// Loops over a run of elements that are written once, and go by vectors for float and one by one
// for double.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "onnxconv/runtime/simd_math.hpp"

namespace onnxconv::simd {

/// As many elements of type T as one step of a sweep handles.
template <class T>
using Vector = std::conditional_t<std::is_same_v<T, float>, Floats, T>;

/// The number of elements in a Vector<T>.
template <class T>
inline constexpr int64_t width = std::is_same_v<T, float> ? Floats::size : 1;

inline double sum_of_lanes(double x) { return x; }
inline double max_of_lanes(double x) { return x; }

/// A place in a run that has a whole vector from there on.
struct WholeStep {
  int64_t offset;

  static constexpr int64_t lanes() { return Floats::size; }
  Floats load(const float* run, float = 0) const { return Floats::load(run + offset); }
  double load(const double* run, double = 0) const { return run[offset]; }
  void store(float* run, Floats value) const { value.store(run + offset); }
  void store(double* run, double value) const { run[offset] = value; }
};

/// The end of a run, where only `count` floats are left. The other lanes read as `rest`.
struct LastStep {
  int64_t offset;
  int64_t count;

  int64_t lanes() const { return count; }
  Floats load(const float* run, float rest = 0) const {
    return Floats::load(run + offset, count, rest);
  }
  void store(float* run, Floats value) const { value.store(run + offset, count); }
};

/// Calls `body(at)` for steps that cover the elements from `begin` to `end`. The body reads with
/// `at.load(run)` and writes with `at.store(run, vector)`.
template <class T, class Body>
[[gnu::flatten, gnu::always_inline]] inline void sweep(int64_t begin, int64_t end,
                                                       const Body& body) {
  for (; begin + width<T> <= end; begin += width<T>) {
    body(WholeStep{begin});
  }
  if constexpr (width<T> > 1) {
    if (begin < end) body(LastStep{begin, end - begin});
  }
}

/// Combines `start` and the vectors `term(at)` lane by lane, in no fixed order. Combining `start`
/// with anything must leave that as it is.
template <class T, class Term, class Combine>
[[gnu::always_inline]] inline Vector<T> fold(int64_t begin, int64_t end, T start, const Term& term,
                                             const Combine& combine) {
  // Three totals take turns, so that a step need not wait for the one before.
  Vector<T> oldest = start;
  Vector<T> older = start;
  Vector<T> newest = start;
  sweep<T>(begin, end, [&](auto at) {
    const Vector<T> next = combine(oldest, term(at));
    oldest = older;
    older = newest;
    newest = next;
  });
  return combine(combine(oldest, older), newest);
}

/// The sum of the vectors `term(at)` over `count` elements. Lanes past the end must give zero.
template <class T, class Term>
[[gnu::always_inline]] inline T sum_over(int64_t count, const Term& term) {
  // Summing in pieces keeps the rounding error of a long run as small as a short one's.
  constexpr int64_t piece = 2048;
  double total = 0;
  for (int64_t begin = 0; begin < count; begin += piece) {
    const auto add = [](Vector<T> a, Vector<T> b) { return a + b; };
    total += sum_of_lanes(fold<T>(begin, std::min(begin + piece, count), 0, term, add));
  }
  return static_cast<T>(total);
}

}  // namespace onnxconv::simd
