// What one build of a model needs of a processor.
#pragma once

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

/// Defined by initializers.ld.
extern const Function onnxconv_initializers[];  // NOLINT(modernize-avoid-c-arrays)
}

/// Compiled with the flags of each build, to record what they let the compiler use.
#define ONNXCONV_DESCRIBE_BUILD \
  extern constinit const Build onnxconv_build { enabled_features(), onnxconv_initializers }
