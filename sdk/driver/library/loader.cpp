// The library that a program links. It loads the converter privately, so that protobuf, ONNX and
// Boost never enter the program's own symbols.
#include <dlfcn.h>

#include <mutex>
#include <stdexcept>

#include "sdk/driver/library/entry.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

using Entry = decltype(&onnxconv_driver_entry);

Dl_info library_of(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return library;
}

// Found at start-up, since the path may be relative to a folder that the program then leaves.
const fs::path own_file = [] {
  std::error_code ignored;
  return fs::canonical(library_of(&own_file).dli_fname, ignored);
}();

void* defining_library(const char* symbol) {
  return library_of(dlsym(RTLD_DEFAULT, symbol)).dli_fbase;
}

// A program's own protobuf or Boost.JSON would take the calls that are meant for the converter's.
// ONNX comes with protobuf, and the names of fmt and Abseil hold their versions.
bool has_rival_library() {
  return defining_library("_ZN6google8protobuf23ShutdownProtobufLibraryEv") != nullptr ||
         defining_library("_ZN5boost4json5valueD1Ev") != nullptr;
}

// As sanitizers and tcmalloc do. Memory would cross between two heaps if the converter passed it
// by.
bool replaces_allocator() {
  return defining_library("malloc") != defining_library("gnu_get_libc_version") ||
         defining_library("_Znwm") != defining_library("_ZSt15get_new_handlerv");
}

Entry load_converter() {
  const fs::path file = own_file.parent_path() / "libonnxconv_converter.so";
  const int binding = has_rival_library() && !replaces_allocator() ? RTLD_DEEPBIND : 0;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | binding);
  void* entry = library != nullptr ? dlsym(library, "onnxconv_driver_entry") : nullptr;
  if (entry == nullptr) {
    throw std::runtime_error(std::string("the converter does not load: ") + dlerror());
  }
  return reinterpret_cast<Entry>(entry);
}

Result submit(const Request& request) {
  // Plugins need not be safe for threads.
  static std::mutex turn;
  const std::lock_guard lock(turn);
  Result result;
  try {
    static const Entry entry = load_converter();
    entry(request, result);
  } catch (const std::runtime_error& error) {
    result.diagnostics.push_back({Severity::error, error.what()});
  }
  return result;
}

}  // namespace

Result convert(const fs::path& model, const fs::path& folder,
               const std::vector<std::string>& options) {
  return submit({model, std::nullopt, folder, options});
}

Result convert(std::span<const std::byte> model, const fs::path& folder,
               const std::vector<std::string>& options) {
  const std::string_view bytes(reinterpret_cast<const char*>(model.data()), model.size());
  return submit({"model", bytes, folder, options});
}

}  // namespace onnxconv::driver
