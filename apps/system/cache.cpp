#include "apps/system/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <boost/hash2/md5.hpp>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "apps/system/process.hpp"
#include "core/error.hpp"
#include "core/files.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;
using Clock = fs::file_time_type::clock;

// A folder of its own, so that trimming spares whatever else the user's folder holds.
fs::path entries_folder() {
  fs::path folder = environment("ONNXCONV_CACHE");
  if (folder.empty()) {
    const fs::path home = environment("HOME");
    const fs::path caches = environment("XDG_CACHE_HOME");
    if (home.empty() && caches.empty()) core::refuse("set HOME or ONNXCONV_CACHE, for the cache");
    folder = (caches.empty() ? home / ".cache" : caches) / "onnxconv";
  }
  return fs::absolute(folder / "onnxconv-entries");
}

// Excludes other threads as well as other processes, and ends with its process.
class Lock {
 public:
  explicit Lock(const fs::path& folder) : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0 || flock(descriptor_, LOCK_EX) != 0) {
      core::refuse("cannot lock {}: {}", folder.string(), std::strerror(errno));
    }
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { close(descriptor_); }

 private:
  int descriptor_;
};

bool is_older(const fs::path& path, std::chrono::days age) {
  std::error_code missing;
  return fs::last_write_time(path, missing) < Clock::now() - age;
}

}  // namespace

std::string cache_key(const std::vector<std::string_view>& ingredients) {
  // Boost's xxh3 fails an assertion of its own when it is fed pieces of certain lengths.
  boost::hash2::md5_128 hash;
  for (const std::string_view ingredient : ingredients) {
    const size_t size = ingredient.size();
    hash.update(&size, sizeof(size));
    hash.update(ingredient.data(), size);
  }
  return to_string(hash.result());
}

bool is_cached(const std::string& key, const std::string& name) {
  return fs::exists(entries_folder() / key / name);
}

fs::path cached(const std::string& key, const std::string& name,
                const std::function<void(const fs::path&)>& make) {
  const fs::path entry = entries_folder() / key;
  std::error_code error;
  fs::create_directories(entry, error);
  if (error) {
    core::refuse("cannot write to the cache {}: {}. ONNXCONV_CACHE may name another folder",
                 entries_folder().string(), error.message());
  }
  fs::last_write_time(entry, Clock::now(), error);
  if (fs::exists(entry / name)) return entry / name;
  const Lock lock(entry);
  if (!fs::exists(entry / name)) {
    // The compiler of a process that was killed may still be writing a file of its own.
    const fs::path partial = entry / fmt::format("partial-{}", getpid());
    fs::remove_all(partial);
    make(partial);
    fs::rename(partial, entry / name);
  }
  return entry / name;
}

void trim_cache() {
  const fs::path stamp = entries_folder() / "trimmed";
  if (!fs::exists(entries_folder()) || !is_older(stamp, std::chrono::days(1))) return;
  core::write_file(stamp, "\n");
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(entries_folder())) {
    if (is_older(entry, std::chrono::days(7))) fs::remove_all(entry, ignored);
  }
}

}  // namespace onnxconv::apps
