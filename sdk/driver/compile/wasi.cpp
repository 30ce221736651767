#include "sdk/driver/compile/wasi.hpp"

#include <fmt/ranges.h>

#include "core/files.hpp"
#include "sdk/driver/system/cache.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

// With the operator new that throws, so that a lack of memory is an error too.
constexpr std::string_view support = R"(#define _LIBCPP_BUILDING_LIBRARY
#define _LIBCXXABI_BUILDING_LIBRARY
#define _LIBCXXABI_HAS_NO_THREADS
#define _LIBUNWIND_HIDE_SYMBOLS
#include "libcxxabi/src/cxa_exception.cpp"
#include "libcxxabi/src/cxa_exception_storage.cpp"
#include "libcxxabi/src/cxa_personality.cpp"
#include "libcxxabi/src/stdlib_new_delete.cpp"
#include "libunwind/src/config.h"
extern "C" {
#include "libunwind/src/Unwind-wasm.c"
}
asm(".tagtype __cpp_exception i32\n.globl __cpp_exception\n__cpp_exception:\n");
)";

fs::path library_folder(const std::string& zig) {
  const std::string printed = run_compiler({zig, "env"}, "to name its folders");
  const size_t start = printed.find('"', printed.find("lib_dir")) + 1;
  return fs::absolute(printed.substr(start, printed.find('"', start) - start));
}

}  // namespace

Words compile_exception_support(const Toolchain& toolchain) {
  const fs::path folder = library_folder(toolchain.compiler().zig);
  const Words command = toolchain.command() + Words{"-w", "-DNDEBUG",
                                                    "-I", folder,
                                                    "-I", folder / "libcxx/src",
                                                    "-I", folder / "libunwind/include"};
  const std::string version = run_compiler({toolchain.compiler().zig, "version"}, "to start");
  const auto make = [&](const fs::path& target) {
    const fs::path file = target.parent_path() / "support.cpp";
    core::write_file(file, support);
    run_compiler(command + Words{"-c", file, "-o", target}, "on its support for exceptions");
  };
  return {cached(cache_key({fmt::format("{}", command), version, support}), "object.o", make)};
}

Words wasi_module_flags(const std::string& entry) {
  return {
      "-mexec-model=reactor", "-Wl,--export-table",
      fmt::format("-Wl,--export={},--export=malloc,--export=aligned_alloc,--export=free", entry)};
}

}  // namespace onnxconv::driver
