#include "apps/binding/libraries.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>

// GCC 14 calls this, and the C++ library of an older system lacks it.
extern "C" [[noreturn]] void __cxa_call_terminate(void* /*exception*/) noexcept {  // NOLINT
  std::terminate();
}

namespace onnxconv::python {

// The system would take a library that was built again for the one that it has loaded, so this
// loads a copy. That lies in memory, where no folder's noexec applies. Its descriptor stays open,
// since the number is the name by which the system knows it.
const onnxconv_api* load_library(const char* name, const nanobind::bytes& code, const char* entry) {
  const int copy = memfd_create(name, MFD_CLOEXEC);
  const bool is_written =
      copy >= 0 && write(copy, code.data(), code.size()) == static_cast<ssize_t>(code.size());
  // A std::string would need a later C++ library than manylinux has.
  std::array<char, 32> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/fd/%d", copy);
  void* library = is_written ? dlopen(path.data(), RTLD_NOW) : nullptr;
  if (library == nullptr) {
    PyErr_SetString(PyExc_OSError, is_written ? dlerror() : std::strerror(errno));
    close(copy);
    throw nanobind::python_error();
  }
  const auto table = reinterpret_cast<const onnxconv_api* (*)()>(dlsym(library, entry));
  return table != nullptr ? table() : nullptr;
}

}  // namespace onnxconv::python
