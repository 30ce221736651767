#include "onnxconv/kernels/random_source.hpp"

#include <bit>
#include <random>

#include "onnxconv/runtime/linkage.hpp"

namespace onnxconv {
namespace {

uint64_t entropy() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

ONNXCONV_SHARED RandomSource::RandomSource() : root_(entropy()) {}

ONNXCONV_SHARED RandomSource::RandomSource(float seed)
    : root_(RandomStream(1).branch(std::bit_cast<uint32_t>(seed))) {}

}  // namespace onnxconv
