#include "core/output/staging.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>

#include "core/error.hpp"

namespace onnxconv::core {
namespace {

namespace fs = std::filesystem;

constexpr const char* staging_name = ".onnxconv-partial";

// Puts off Ctrl-C and the like until the end of the scope.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

void check(const std::error_code& error, const fs::path& path) {
  if (error) refuse("cannot write {}: {}", path.string(), error.message());
}

}  // namespace

// Delegating makes the destructor run if this throws.
Staging::Staging(const std::vector<fs::path>& folders) : Staging() {
  for (const fs::path& folder : folders) {
    create_folder(folder);
    locks_.emplace(fs::canonical(folder), -1);
  }
  for (auto& [folder, lock] : locks_) {
    // Some network file systems cannot lock a folder, which is no reason to stop.
    lock = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    std::error_code error;
    fs::remove_all(folder / staging_name, error);
    check(error, folder);
    fs::create_directory(folder / staging_name, error);
    check(error, folder);
  }
}

Staging::~Staging() {
  std::error_code ignored;
  for (const auto& [folder, lock] : locks_) {
    if (lock >= 0) fs::remove_all(folder / staging_name, ignored);
  }
  for (auto folder = created_.rbegin(); folder != created_.rend(); ++folder) {
    rmdir(folder->c_str());
  }
  for (const auto& [folder, lock] : locks_) {
    close(lock);
  }
}

void Staging::create_folder(const fs::path& folder) {
  fs::path part;
  for (const fs::path& name : folder) {
    part /= name;
    if (fs::is_directory(part)) continue;
    if (fs::exists(part) && !fs::is_directory(part)) refuse("{} is not a folder", part.string());
    std::error_code error;
    if (fs::create_directory(part, error)) created_.push_back(part);
    check(error, part);
  }
}

void Staging::write(const fs::path& folder, const fs::path& path,
                    const std::vector<std::string_view>& pieces) {
  const Step step{folder / staging_name / std::to_string(steps_.size()), folder / path};
  create_folder(step.target.parent_path());
  std::ofstream stream(step.staged, std::ios::binary);
  for (const std::string_view piece : pieces) {
    stream << piece;
  }
  stream.close();
  if (!stream) {
    refuse("cannot write {}: {}. Nothing was changed", step.target.string(), std::strerror(errno));
  }
  steps_.push_back(step);
}

void Staging::remove(const fs::path& file) { steps_.push_back({{}, file}); }

void Staging::commit() {
  const DeferredSignals deferred;
  for (const Step& step : steps_) {
    std::error_code error;
    if (step.staged.empty()) {
      fs::remove(step.target, error);
    } else {
      fs::rename(step.staged, step.target, error);
    }
    check(error, step.target);
  }
  created_.clear();
}

}  // namespace onnxconv::core
