// Compares the target's family of instructions, and its logarithm, with plain C++ on single
// numbers. It tries every value of the narrow types, which the suites' random tensors do not.
#include <cmath>
#include <cstdio>
#include <numeric>

#include "onnxconv/kernels/instruction_sets.hpp"
#include "onnxconv/runtime/simd_math.hpp"

namespace {

using namespace onnxconv::simd;

template <class T>
bool widens() {
  bool right = true;
  std::array<T, Floats::size> codes;
  for (int first = 0; first < 1 << (8 * sizeof(T)); ++first) {
    std::iota(codes.begin(), codes.end(), static_cast<T>(first));
    const Int32s wide = Instructions::widen(codes.data());
    unrolled<Floats::size>([&](int i) { right = right && wide[i] == codes[i]; });
  }
  return right;
}

bool loads_halves() {
  std::array<onnxconv::Float16, Floats::size> halves{};
  for (int bits = 0; bits < 1 << 16; ++bits) {
    const int lane = bits % Floats::size;
    halves[lane] = std::bit_cast<onnxconv::Float16>(static_cast<uint16_t>(bits));
    const float expected = halves[lane];
    const int32_t found = std::bit_cast<Int32s>(Instructions::load_halves(halves.data()))[lane];
    if (std::isnan(expected) ? !std::isnan(std::bit_cast<float>(found))
                             : found != std::bit_cast<int32_t>(expected)) {
      return false;
    }
  }
  return true;
}

bool looks_up() {
  std::array<uint8_t, 256> table;
  std::array<uint8_t, 263> codes;
  std::array<uint8_t, 263> found;
  std::generate(table.begin(), table.end(), [next = uint8_t{3}]() mutable { return next += 101; });
  std::iota(codes.begin(), codes.end(), uint8_t{9});
  Instructions::look_up(codes.data(), std::ssize(codes), table.data(), found.data());
  return std::equal(codes.begin(), codes.end(), found.begin(),
                    [&](uint8_t code, uint8_t entry) { return table[code] == entry; });
}

template <int Bits>
bool adds_dots() {
  const auto repeated = [](int byte) {
    return Int32s{} + static_cast<int32_t>(0x01010101U * (byte & 255));
  };
  for (int a = 0; a < 1 << Bits; ++a) {
    const auto left = Instructions::unsigned_quads<Bits>(repeated(a));
    for (int b = -128; b < 128; ++b) {
      const Int32s once =
          Instructions::add_dots(Int32s{} + 7, left, Instructions::signed_quads(repeated(b)));
      const Int32s twice =
          Instructions::add_dots(once, left, Instructions::repeated_quads(repeated(b)));
      if (twice[a % Floats::size] != 7 + 8 * a * b) return false;
    }
  }
  return true;
}

bool takes_logarithms() {
  constexpr uint32_t infinity = 0x7f800000;
  for (uint32_t bits = 1; bits < infinity; bits += 4099) {
    const auto x = std::bit_cast<float>(bits);
    const double expected = std::log(static_cast<double>(x));
    if (!(std::abs(max_of_lanes(log(Floats(x))) - expected) <= 2.4e-7 * std::abs(expected))) {
      return false;
    }
  }
  return true;
}

}  // namespace

int main() {
  const auto check = [](const char* name, bool right) {
    std::printf("%s: %s\n", name, right ? "right" : "wrong");
    return right ? 0 : 1;
  };
  return check("widen", widens<int8_t>() && widens<uint8_t>() && widens<uint16_t>()) +
         check("load_halves", loads_halves()) + check("look_up", looks_up()) +
         check("add_dots", adds_dots<4>() && adds_dots<8>()) + check("log", takes_logarithms());
}
