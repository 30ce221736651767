#include "sdk/driver/system/installation.hpp"

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <boost/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"

namespace onnxconv::driver {

namespace fs = std::filesystem;

fs::path own_file() {
  // For a program, this is only the name by which it was started.
  const fs::path file = boost::dll::this_line_location();
  const bool is_library = file.extension() == boost::dll::shared_library::suffix();
  return fs::canonical(is_library ? file : boost::dll::program_location());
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
