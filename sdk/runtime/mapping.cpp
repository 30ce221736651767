#if !defined(ONNXCONV_BARE)
#include "onnxconv/runtime/mapping.hpp"

#include <algorithm>
#include <cstdint>
#include <new>
#include <system_error>

#include "onnxconv/runtime/error.hpp"
#include "onnxconv/runtime/memory.hpp"

#if defined(_WIN32)
#include "onnxconv/runtime/windows.hpp"
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#if !defined(__wasi__)
#include <sys/mman.h>
#endif

#include <cerrno>
#include <ctime>
#endif

namespace onnxconv {
namespace {

[[noreturn]] void fail_to(const char* action, const std::string& path, int error) {
  fail("cannot ", action, " the weights file ", path, ": ", std::system_category().message(error));
}

size_t checked_file_size(const std::string& path, uint64_t size) {
  if (size == 0) fail("the weights file ", path, " is empty");
  if (size > SIZE_MAX / 2) fail("the weights file ", path, " is too large for this system");
  return static_cast<size_t>(size);
}

#if defined(_WIN32)

class File {
 public:
  explicit File(const std::string& path) : path_(path) {
    std::wstring wide(path.size() + 1, L'\0');
    MultiByteToWideChar(CP_UTF8, 0, path.c_str(), -1, wide.data(), static_cast<int>(wide.size()));
    handle_ = CreateFileW(wide.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                          OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (handle_ == INVALID_HANDLE_VALUE) fail_to("open", path, last_error());
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { CloseHandle(handle_); }

  size_t size() const {
    LARGE_INTEGER size{};
    if (GetFileSizeEx(handle_, &size) == 0) fail_to("read", path_, last_error());
    return checked_file_size(path_, static_cast<uint64_t>(size.QuadPart));
  }

  size_t read_some(std::span<std::byte> into) const {
    DWORD count = 0;
    if (ReadFile(handle_, into.data(), static_cast<DWORD>(into.size()), &count, nullptr) == 0) {
      fail_to("read", path_, last_error());
    }
    return count;
  }

  std::shared_ptr<const void> map(size_t /*size*/) const {
    const HANDLE section = CreateFileMappingW(handle_, nullptr, PAGE_READONLY, 0, 0, nullptr);
    void* address = section != nullptr ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : nullptr;
    const int error = last_error();
    if (section != nullptr) CloseHandle(section);
    if (address == nullptr) fail_to("map", path_, error);
    return {address, [](void* start) { UnmapViewOfFile(start); }};
  }

 private:
  static int last_error() { return static_cast<int>(GetLastError()); }

  const std::string& path_;
  HANDLE handle_;
};

#else

class File {
 public:
  explicit File(const std::string& path)
      : path_(path), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail_to("open", path, errno);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  size_t size() const {
    struct stat status = {};
    if (fstat(descriptor_, &status) != 0) fail_to("read", path_, errno);
    if (S_ISDIR(status.st_mode)) fail_to("read", path_, EISDIR);
    return checked_file_size(path_, static_cast<uint64_t>(status.st_size));
  }

  size_t read_some(std::span<std::byte> into) const {
    while (true) {
      const ssize_t count = read(descriptor_, into.data(), into.size());
      if (count >= 0) return static_cast<size_t>(count);
      if (errno != EINTR) fail_to("read", path_, errno);
    }
  }

  std::shared_ptr<const void> map([[maybe_unused]] size_t size) const {
#if defined(__wasi__)
    fail_to("map", path_, ENOTSUP);
#else
    void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
    if (address == MAP_FAILED) fail_to("map", path_, errno);
    return {address, [size](void* start) { munmap(start, size); }};
#endif
  }

 private:
  const std::string& path_;
  int descriptor_;
};

#endif

#if defined(__linux__)

constexpr size_t huge_page = size_t{2} << 20;

// A fault for each small page would take longer than the reading, so this asks for huge ones.
std::shared_ptr<void> memory_for(const std::string& path, size_t size) {
  const size_t room = size + huge_page;
  void* address = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) fail_to("read", path, errno);
  std::shared_ptr<void> owner(address, [room](void* start) { munmap(start, room); });
  size_t space = room;
  std::align(huge_page, size, address, space);
  madvise(address, size / huge_page * huge_page, MADV_HUGEPAGE);
  return {std::move(owner), address};
}

// Gets the pages of each piece in one call. Huge ones are the slower kind where the system must
// first compact its memory, or fetch it from the host of a virtual machine. Then it does without.
class Pager {
 public:
  void populate([[maybe_unused]] std::span<std::byte> piece, std::span<std::byte> rest) {
    const double start = busy_milliseconds();
#if defined(MADV_POPULATE_WRITE)
    madvise(piece.data(), piece.size(), MADV_POPULATE_WRITE);
#endif
    if (allowance_ < 0) return;
    allowance_ += static_cast<double>(piece.size()) / huge_page - (busy_milliseconds() - start);
    if (allowance_ < 0) madvise(rest.data(), rest.size(), MADV_NOHUGEPAGE);
  }

 private:
  static double busy_milliseconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
  }

  // In milliseconds. Each huge page adds one, which is about what its small pages would take.
  double allowance_ = 3;
};

#else

std::shared_ptr<void> memory_for(const std::string& /*path*/, size_t size) {
  return {::operator new(size, std::align_val_t{alignment}),
          [](void* start) { ::operator delete(start, std::align_val_t{alignment}); }};
}

struct Pager {
  void populate(std::span<std::byte> /*piece*/, std::span<std::byte> /*rest*/) {}
};

#endif

}  // namespace

ONNXCONV_SHARED Mapping map_weights(const std::string& path) {
  const File file(path);
  const size_t size = file.size();
  return {file.map(size), size};
}

ONNXCONV_SHARED Mapping copy_weights(const std::string& path, ReadProgress& progress) {
  const File file(path);
  const size_t size = file.size();
  const std::shared_ptr<void> memory = memory_for(path, size);
  const std::span bytes(static_cast<std::byte*>(memory.get()), size);
  constexpr size_t piece_size = size_t{256} << 10;
  Pager pager;
  for (std::span rest = bytes; !rest.empty();) {
    std::span piece = rest.first(std::min<size_t>(piece_size, rest.size()));
    rest = rest.subspan(piece.size());
    pager.populate(piece, rest);
    while (!piece.empty()) {
      const size_t count = file.read_some(piece);
      if (count == 0) fail("the weights file ", path, " was truncated while it was read");
      piece = piece.subspan(count);
    }
    progress.advance(bytes, rest.size());
  }
  return {memory, size};
}

}  // namespace onnxconv
#endif
