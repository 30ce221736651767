#if !defined(ONNXCONV_BARE)
#include "onnxconv/runtime/mapping.hpp"

#include <system_error>

#include "onnxconv/runtime/error.hpp"

#if defined(_WIN32)
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#endif

namespace onnxconv {
namespace {

[[noreturn]] void fail_to(const char* action, const std::string& path, int error) {
  fail("cannot ", action, " the weights file ", path, ": ", std::system_category().message(error));
}

}  // namespace

#if defined(_WIN32)

Mapping map_weights(const std::string& path) {
  std::wstring wide(path.size() + 1, L'\0');
  MultiByteToWideChar(CP_UTF8, 0, path.c_str(), -1, wide.data(), static_cast<int>(wide.size()));
  const HANDLE file = CreateFileW(wide.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                  nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) fail_to("open", path, static_cast<int>(GetLastError()));
  LARGE_INTEGER size{};
  GetFileSizeEx(file, &size);
  const HANDLE section = CreateFileMappingW(file, nullptr, PAGE_READONLY, 0, 0, nullptr);
  void* address = section != nullptr ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : nullptr;
  const auto error = static_cast<int>(GetLastError());
  if (section != nullptr) CloseHandle(section);
  CloseHandle(file);
  if (size.QuadPart == 0) fail("the weights file ", path, " is empty");
  if (address == nullptr) fail_to("map", path, error);
  return {{address, [](void* start) { UnmapViewOfFile(start); }},
          static_cast<size_t>(size.QuadPart)};
}

#else

Mapping map_weights(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) fail_to("open", path, errno);
  struct stat status = {};
  const size_t size = fstat(file, &status) == 0 ? static_cast<size_t>(status.st_size) : 0;
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int error = S_ISDIR(status.st_mode) ? EISDIR : errno;
  close(file);
  if (size == 0) fail("the weights file ", path, " is empty");
  if (address == MAP_FAILED) fail_to("map", path, error);
  return {{address, [size](void* start) { munmap(start, size); }}, size};
}

#endif

}  // namespace onnxconv
#endif
