#include "apps/archives.hpp"

#include <zip.h>

#include <array>
#include <fstream>
#include <memory>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/data/value_files.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;

void extract(zip_t* archive, zip_uint64_t index, const fs::path& folder) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(zip_fopen_index(archive, index, 0),
                                                                 zip_fclose);
  if (entry == nullptr) core::refuse("{}", zip_strerror(archive));
  const std::string_view name = zip_get_name(archive, index, 0);
  if (!name.ends_with(".npy")) core::refuse("it holds {}, which is no array", core::quote(name));
  const fs::path file = driver::npy_file(folder, name.substr(0, name.rfind('.')));
  if (fs::exists(file)) core::refuse("two arrays have a name like {}", core::quote(name));
  std::ofstream target(file, std::ios::binary);
  std::array<char, 65536> buffer{};
  while (const zip_int64_t count = zip_fread(entry.get(), buffer.data(), buffer.size())) {
    if (count < 0) core::refuse("{}: {}", core::quote(name), zip_file_strerror(entry.get()));
    if (!target.write(buffer.data(), count).flush()) core::refuse("cannot write {}", file.string());
  }
}

}  // namespace

fs::path folder_of_values(const fs::path& path, const fs::path& scratch) try {
  if (!core::has_extension(path, ".npz") || fs::is_directory(path)) return path;
  int code = 0;
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (archive == nullptr) {
    core::refuse(
        "{}", code == ZIP_ER_NOENT ? "there is no such file" : "it is damaged, or is no .npz file");
  }
  fs::path folder = scratch / path.filename();
  fs::create_directories(folder);
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    extract(archive.get(), static_cast<zip_uint64_t>(i), folder);
  }
  return folder;
} catch (const core::ModelError& error) {
  core::refuse("{}: {}", path.string(), error.what());
}

}  // namespace onnxconv::apps
