// What a library for WASI needs besides its own objects.
#pragma once

#include <string>

#include "sdk/driver/compile/toolchain.hpp"

namespace onnxconv::driver {

/// The objects with which C++ throws. Zig has their sources, but leaves them out for WASI.
Words compile_exception_support(const Toolchain& toolchain);

/// For a module without `main`, from which a host can reach all of the C API through `entry`.
Words wasi_module_flags(const std::string& entry);

}  // namespace onnxconv::driver
