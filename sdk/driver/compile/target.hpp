// The systems that `onnxconv compile --target` builds for.
#pragma once

#include <span>
#include <string_view>

namespace onnxconv::driver {

/// Of objects and libraries.
enum class Format { elf, coff, mach_o, wasm };

struct Target {
  std::string_view name;
  /// Zig's name for it, with the oldest release that a library is to run on.
  std::string_view triple;
  /// The processors that a library is built for unless --march names others, between commas.
  std::string_view marches;
};

std::span<const Target> targets();

}  // namespace onnxconv::driver
