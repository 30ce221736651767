#include "apps/binding/libraries.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <utility>

// GCC 14 calls this, and the C++ library of an older system lacks it.
extern "C" [[noreturn]] void __cxa_call_terminate(void* /*exception*/) noexcept {  // NOLINT
  std::terminate();
}

namespace onnxconv::python {

namespace {

bool is_loaded(const char* path) {
  const auto has_path = [](dl_phdr_info* library, size_t /*size*/, void* wanted) {
    return std::strcmp(library->dlpi_name, static_cast<const char*>(wanted)) == 0 ? 1 : 0;
  };
  return dl_iterate_phdr(has_path, const_cast<char*>(path)) != 0;
}

// The system knows a library by its path. So the descriptor stays open and, in case the program
// has closed an earlier one, moves on to a number that no library has.
void* open_by_descriptor(int& descriptor) {
  while (true) {
    // A std::string would need a later C++ library than manylinux has.
    std::array<char, 32> path{};
    std::snprintf(path.data(), path.size(), "/proc/self/fd/%d", descriptor);
    if (!is_loaded(path.data())) return dlopen(path.data(), RTLD_NOW);
    close(std::exchange(descriptor, fcntl(descriptor, F_DUPFD_CLOEXEC, descriptor + 1)));
  }
}

}  // namespace

// The system would take a library that was built again for the one that it has loaded, so this
// loads a copy. That lies in memory, where no folder's noexec applies.
const onnxconv_api* load_library(const char* name, const nanobind::bytes& code, const char* entry) {
  int copy = memfd_create(name, MFD_CLOEXEC);
  const bool is_written =
      copy >= 0 && write(copy, code.data(), code.size()) == static_cast<ssize_t>(code.size());
  void* library = is_written ? open_by_descriptor(copy) : nullptr;
  if (library == nullptr) {
    PyErr_SetString(PyExc_OSError, is_written ? dlerror() : std::strerror(errno));
    close(copy);
    throw nanobind::python_error();
  }
  const auto table = reinterpret_cast<const onnxconv_api* (*)()>(dlsym(library, entry));
  return table != nullptr ? table() : nullptr;
}

}  // namespace onnxconv::python
