#include "core/files.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/error.hpp"

namespace onnxconv::core {

MappedFile map_file(const std::filesystem::path& file) {
  namespace ipc = boost::interprocess;
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(file, error);
  if (error) refuse("cannot read {}: {}", file.string(), error.message());
  if (size == 0) return {"", std::make_shared<char>()};
  try {
    const auto region = std::make_shared<ipc::mapped_region>(
        ipc::file_mapping(file.c_str(), ipc::read_only), ipc::read_only);
    return {{static_cast<const char*>(region->get_address()), region->get_size()}, region};
  } catch (const ipc::interprocess_exception& failure) {
    refuse("cannot read {}: {}", file.string(), failure.what());
  }
}

bool has_extension(const std::filesystem::path& file, std::string_view extension) {
  return boost::iequals(file.extension().string(), extension);
}

bool is_lfs_pointer(std::string_view bytes) { return bytes.starts_with("version https://git-lfs"); }

void write_file(const std::filesystem::path& file, std::span<const std::string_view> pieces) {
  if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  for (const std::string_view piece : pieces) {
    stream << piece;
  }
  stream.close();
  if (!stream) refuse("cannot write {}: {}", file.string(), std::strerror(errno));
}

void write_file(const std::filesystem::path& file, std::string_view text) {
  write_file(file, std::span(&text, 1));
}

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  std::filesystem::create_directories(parent);
  std::string name = parent / ".onnxconv-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    refuse("cannot write into {}: {}", parent.string(), std::strerror(errno));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace onnxconv::core
