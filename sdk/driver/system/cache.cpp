#include "sdk/driver/system/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <boost/hash2/md5.hpp>
#include <boost/hash2/xxhash.hpp>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>
#include <mutex>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "sdk/driver/system/process.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;
using Clock = fs::file_time_type::clock;

// Goes into each key, so that releases which lay an entry out differently can share a cache.
constexpr uint64_t entry_format = 2;
constexpr std::string_view checksum_name = "checksum";
constexpr std::string_view partial_prefix = "partial-";

// Holds against other threads as well as other processes, and ends with its process.
class Lock {
 public:
  Lock(const fs::path& folder, int kind) : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0 || flock(descriptor_, kind) != 0) {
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

bool is_writable(const fs::path& folder) { return access(folder.c_str(), W_OK | X_OK) == 0; }

// Takes what a read-only cache lacks, until the process ends.
const fs::path& stand_in_folder() {
  static const core::ScratchFolder folder = [] {
    fmt::print(stderr,
               "onnxconv: warning: cannot write to the cache {}, so what is compiled now is not "
               "kept. ONNXCONV_CACHE may name another folder\n",
               entries_folder().string());
    return core::ScratchFolder(fs::absolute(fs::temp_directory_path()));
  }();
  return folder.path();
}

// MinGW would add .exe to a name without an extension.
fs::path partial_file(const fs::path& entry, pid_t maker) {
  return entry / fmt::format("{}{}.out", partial_prefix, maker);
}

// Of the entry's files: their names, their bytes, and whether they can be run.
std::string checksum_of(const fs::path& entry) {
  const std::set<fs::path> files{fs::recursive_directory_iterator(entry), {}};
  boost::hash2::xxhash_64 hash;
  for (const fs::path& file : files) {
    const std::string name = file.lexically_relative(entry);
    if (name == checksum_name || name.starts_with(partial_prefix) || fs::is_directory(file))
      continue;
    const core::MappedFile content = core::map_file(file);
    const bool can_run =
        (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none;
    const std::string label = fmt::format("{} {} {}", name, content.bytes.size(), can_run);
    hash.update(label.data(), label.size());
    hash.update(content.bytes.data(), content.bytes.size());
  }
  return fmt::format("{:016x}\n", hash.result());
}

// Call it with the entry locked. A process reads each entry once, since some take 200 MB.
bool is_intact(const fs::path& entry) {
  static std::mutex mutex;
  static std::set<fs::path> intact;
  if (!fs::exists(entry / checksum_name)) return false;
  if (const std::lock_guard lock(mutex); intact.contains(entry)) return true;
  try {
    if (core::map_file(entry / checksum_name).bytes != checksum_of(entry)) return false;
  } catch (const core::ModelError&) {
    return false;  // a file that cannot be read is damaged too
  }
  const std::lock_guard lock(mutex);
  intact.insert(entry);
  return true;
}

bool is_usable(const fs::path& entry) {
  if (access(entry.c_str(), R_OK | X_OK) != 0) return false;
  const Lock lock(entry, LOCK_SH);
  return is_intact(entry);
}

// The checksum comes last, so an entry that has none is unfinished.
void fill(const fs::path& entry, const std::string& name,
          const std::function<void(const fs::path&)>& make) {
  for (const auto& old : fs::directory_iterator(entry)) {
    fs::remove_all(old);
  }
  // The compiler of a process that was killed may still be writing a file of its own.
  const fs::path partial = partial_file(entry, getpid());
  make(partial);
  fs::rename(partial, entry / name);
  core::write_file(entry / checksum_name, checksum_of(entry));
}

}  // namespace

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

std::string cache_key(const std::vector<std::string_view>& ingredients) {
  // Boost's xxh3 fails an assertion of its own when it is fed pieces of certain lengths.
  boost::hash2::md5_128 hash(entry_format);
  for (const std::string_view ingredient : ingredients) {
    const size_t size = ingredient.size();
    hash.update(&size, sizeof(size));
    hash.update(ingredient.data(), size);
  }
  return to_string(hash.result());
}

bool is_cached(const std::string& key) { return is_usable(entries_folder() / key); }

fs::path cached(const std::string& key, const std::string& name,
                const std::function<void(const fs::path&)>& make) {
  fs::path entry = entries_folder() / key;
  std::error_code read_only;
  fs::last_write_time(entry, Clock::now(), read_only);
  if (is_usable(entry)) return entry / name;
  fs::create_directories(entry, read_only);
  if (!is_writable(entry)) {
    entry = stand_in_folder() / key;
    fs::create_directories(entry);
  }
  const Lock lock(entry, LOCK_EX);
  if (!is_intact(entry)) fill(entry, name, make);
  return entry / name;
}

void trim_cache() {
  const fs::path stamp = entries_folder() / "trimmed";
  if (!is_writable(entries_folder()) || !is_older(stamp, std::chrono::days(1))) return;
  // The stamp and the entries may be another user's.
  std::error_code ignored;
  fs::remove(stamp, ignored);
  std::ofstream(stamp).close();
  for (const auto& entry : fs::directory_iterator(entries_folder())) {
    if (is_older(entry, std::chrono::days(7))) fs::remove_all(entry, ignored);
  }
}

void remove_partial_entries(pid_t maker) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(entries_folder(), ignored)) {
    const fs::path partial = partial_file(entry, maker);
    if (!fs::exists(partial, ignored)) continue;
    // Whoever holds the lock is alive, and in another container may have the same number.
    const int descriptor = open(entry.path().c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) continue;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) fs::remove_all(partial, ignored);
    close(descriptor);
  }
}

}  // namespace onnxconv::driver
