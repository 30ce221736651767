#include "onnxconv/runtime/pages.hpp"

#include <cstdint>

#if defined(ONNXCONV_BARE) || defined(__wasm__)

ONNXCONV_SHARED void onnxconv::detail::discard_pages(std::byte* /*begin*/,
                                                     std::byte* /*end*/) noexcept {}

#else

#if defined(_WIN32)
#include "onnxconv/runtime/windows.hpp"
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace onnxconv::detail {
namespace {

#if defined(_WIN32)

size_t page_size() { return 4096; }

void discard(void* start, size_t size) {
  VirtualAlloc(start, size, MEM_RESET, PAGE_READWRITE);
  VirtualUnlock(start, size);  // takes pages that are not locked out of the working set
}

#else

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

void discard(void* start, size_t size) {
#if defined(__linux__)
  madvise(start, size, MADV_DONTNEED);
#else
  madvise(start, size, MADV_FREE);
#endif
}

#endif

}  // namespace

ONNXCONV_SHARED void discard_pages(std::byte* begin, std::byte* end) noexcept {
  const size_t page = page_size();
  const size_t lead = (page - reinterpret_cast<uintptr_t>(begin) % page) % page;
  if (end - begin < static_cast<ptrdiff_t>(lead + page)) return;
  discard(begin + lead, (static_cast<size_t>(end - begin) - lead) / page * page);
}

}  // namespace onnxconv::detail

#endif
