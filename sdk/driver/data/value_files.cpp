#include "sdk/driver/data/value_files.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/data/npy.hpp"
#include "sdk/driver/data/proto_files.hpp"

namespace onnxconv::driver {

namespace fs = std::filesystem;

fs::path npy_file(const fs::path& folder, std::string_view name) {
  constexpr size_t longest = 251;  // a file's name has 255 bytes at most
  std::string stem(name.substr(0, longest));
  std::ranges::replace_if(
      stem, [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; }, '_');
  return folder / (stem + ".npy");
}

std::optional<fs::path> find_value_file(const fs::path& numbered, std::string_view name) {
  fs::path named = npy_file(numbered.parent_path(), name);
  if (!fs::exists(named)) return fs::exists(numbered) ? std::optional(numbered) : std::nullopt;
  if (fs::exists(numbered)) {
    core::refuse("both {} and {} give {}: remove one", numbered.string(), named.string(),
                 core::quote(name));
  }
  return named;
}

Datum read_value_file(const fs::path& file, const core::Type& type) {
  if (file.extension() == ".pb") return read_datum(file, type);
  const core::MappedFile mapped = core::map_file(file);
  try {
    if (type.container != OC_TENSOR) core::refuse("a sequence or a map needs a .pb file");
    return {.arrays = {parse_npy(mapped.bytes)}};
  } catch (const core::ModelError& error) {
    core::refuse("{}: {}", file.string(), error.what());
  }
}

}  // namespace onnxconv::driver
