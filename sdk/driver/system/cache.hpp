// Files that are costly to make, kept by content in a folder that a user's processes share.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxconv::driver {

/// The folder that has the entries.
std::filesystem::path entries_folder();

/// A name for all that goes into a file.
std::string cache_key(const std::vector<std::string_view>& ingredients);

/// Whether `cached` would find the file.
bool is_cached(const std::string& key);

/// The file or folder `name` of an entry. If it is missing or damaged, `make` writes it to the path
/// that it is given, in the entry's folder, while others who want it wait. If the cache is
/// read-only, that folder is a temporary one, which lasts as long as the process.
std::filesystem::path cached(const std::string& key, const std::string& name,
                             const std::function<void(const std::filesystem::path&)>& make);

/// Removes the entries that have not been used for a week. It looks once a day at most.
void trim_cache();

/// Removes what a process was making when it was killed. It spares the entries that are in use.
void remove_partial_entries(pid_t maker);

}  // namespace onnxconv::driver
