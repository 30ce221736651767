#include "sdk/driver/compile/target.hpp"

#include <array>

namespace onnxconv::driver {

std::span<const Target> targets() {
  constexpr std::string_view x86 = "x86-64,x86-64-v3,icelake-server";
  static constexpr std::array all{
      Target{"x86_64-linux", "x86_64-linux-gnu.2.28", x86},
      Target{"x86_64-windows", "x86_64-windows-gnu", x86},
      Target{"aarch64-linux", "aarch64-linux-gnu.2.28", "armv8-a,armv8.2-a+dotprod"},
      Target{"aarch64-macos", "aarch64-macos", "apple-m1"},
      Target{"wasm32-wasi", "wasm32-wasi", "generic+simd128"}};
  return all;
}

}  // namespace onnxconv::driver
