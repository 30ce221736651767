#include "sdk/driver/system/installation.hpp"

#include <dlfcn.h>
#include <link.h>

#include <boost/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"

namespace onnxconv::driver {

namespace fs = std::filesystem;

fs::path own_file() {
  Dl_info info{};
  void* entry = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &info, &entry, RTLD_DL_LINKMAP);
  // The loader has no name for the program itself.
  const std::string library = static_cast<const link_map*>(entry)->l_name;
  return library.empty() ? fs::read_symlink("/proc/self/exe") : fs::canonical(library);
}

fs::path own_prefix() { return own_file().parent_path().parent_path(); }

Tools read_tools(const fs::path& prefix) {
  const fs::path file = prefix / "lib/onnxconv/tools.json";
  try {
    const boost::json::value tools = boost::json::parse(core::map_file(file).bytes);
    const auto text = [&](const char* key) { return std::string(tools.at(key).as_string()); };
    return {.compiler = text("compiler"),
            .python = text("python"),
            .eigen = prefix / text("eigen"),
            .libraries = text("libraries").empty() ? "" : prefix / text("libraries")};
  } catch (const boost::system::system_error& error) {
    core::refuse("{} is damaged: {}", file.string(), error.code().message());
  }
}

}  // namespace onnxconv::driver
