#include "core/ir/storage.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <new>
#include <utility>

#include "onnxconv/runtime/memory.hpp"

namespace onnxconv::core {
namespace {

constexpr size_t largest_on_heap = size_t{16} << 10;
constexpr size_t usual_chunk = size_t{64} << 20;
constexpr size_t most_in_memory = size_t{512} << 20;

std::shared_ptr<void> map(size_t size, int flags, int file) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, file, 0);
  if (start == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  // Page faults would otherwise take longer than the packing of weights does.
  madvise(start, size, MADV_HUGEPAGE);
#endif
  return {start, [size](void* address) { munmap(address, size); }};
}

// Null if there is no temporary folder, or no room in it.
std::shared_ptr<void> map_temporary_file(size_t size) {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "onnxconv-XXXXXX";
  const int file = error ? -1 : mkstemp(name.data());
  if (file < 0) return nullptr;
  unlink(name.c_str());
  // Without its blocks reserved, a full disk would end the process when a page is written.
  const bool has_room = posix_fallocate(file, 0, static_cast<off_t>(size)) == 0;
  std::shared_ptr<void> mapping = has_room ? map(size, MAP_SHARED, file) : nullptr;
  close(file);
  return mapping;
}

std::shared_ptr<void> or_fail(std::shared_ptr<void> memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

}  // namespace

std::shared_ptr<void> Storage::allocate(size_t size) {
  if (size <= largest_on_heap) return or_fail({std::calloc(size + 1, 1), std::free});
  size = (size + alignment - 1) / alignment * alignment;
  if (size > chunk_size_ - used_) {
    const size_t wanted = std::max(size, usual_chunk);
    total_ += wanted;
    std::shared_ptr<void> chunk = total_ > most_in_memory ? map_temporary_file(wanted) : nullptr;
    if (chunk == nullptr) chunk = or_fail(map(wanted, MAP_PRIVATE | MAP_ANONYMOUS, -1));
    if (size == wanted) return chunk;
    chunk_ = std::move(chunk);
    chunk_size_ = wanted;
    used_ = 0;
  }
  return {chunk_, static_cast<std::byte*>(chunk_.get()) + std::exchange(used_, used_ + size)};
}

}  // namespace onnxconv::core
