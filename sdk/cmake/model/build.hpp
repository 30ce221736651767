// What one build of a model needs of a processor, and the choice among several.
#pragma once

#include <bit>
#include <cstdint>

#if defined(__aarch64__)
#include "features_aarch64.hpp"
#else
#include "features_x86_64.hpp"
#endif

// Nothing here is shared between models, which may come from different versions.
namespace {

static_assert(features.size() <= 64);

constexpr uint64_t enabled_features() {
  uint64_t bits = 0;
  for (unsigned i = 0; i < features.size(); ++i) {
    if (features[i].enabled) bits |= uint64_t{1} << i;
  }
  return bits;
}

/// The bits of `wanted` whose features this processor and system lack.
inline uint64_t missing(uint64_t wanted) {
  for (unsigned i = 0; i < features.size(); ++i) {
    if (((wanted >> i) & 1) != 0 && is_present(features[i])) wanted ^= uint64_t{1} << i;
  }
  return wanted;
}

}  // namespace

extern "C" {

using Function = void (*)();

/// It is data alone, so any processor can read it.
struct Build {
  /// A bit for each of `features`.
  uint64_t needs;
  /// The constructors of its global variables, up to a null pointer.
  const Function* initializers;
};

/// Defined by initializers.ld, or by the entry of a library from `onnxconv compile`.
extern const Function onnxconv_initializers[];  // NOLINT(modernize-avoid-c-arrays)
}

namespace {

/// Of the candidates that can run, the one with the most features, with its global variables
/// constructed. Null if none can run.
template <class Candidates>
const auto* start_best(const Candidates& candidates) {
  decltype(&candidates[0]) best = nullptr;
  for (const auto& candidate : candidates) {
    const uint64_t needs = candidate.build->needs;
    if (best != nullptr && std::popcount(needs) < std::popcount(best->build->needs)) continue;
    if (missing(needs) == 0) best = &candidate;
  }
  if (best == nullptr) return best;
  for (const Function* initializer = best->build->initializers; *initializer != nullptr;
       ++initializer) {
    (*initializer)();
  }
  return best;
}

/// The features that the processor lacks for the candidate that comes nearest.
template <class Candidates>
uint64_t least_lacked(const Candidates& candidates) {
  uint64_t fewest = ~uint64_t{0};
  for (const auto& candidate : candidates) {
    const uint64_t lacked = missing(candidate.build->needs);
    if (std::popcount(lacked) < std::popcount(fewest)) fewest = lacked;
  }
  return fewest;
}

}  // namespace

/// Compiled with the flags of each build, to record what they let the compiler use.
#define ONNXCONV_DESCRIBE_BUILD \
  extern constinit const Build onnxconv_build { enabled_features(), onnxconv_initializers }
