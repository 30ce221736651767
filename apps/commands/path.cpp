#include "apps/commands/commands.hpp"
#include "sdk/driver/compile/compiler.hpp"
#include "sdk/driver/system/cache.hpp"

namespace onnxconv::apps {
namespace {

std::filesystem::path folder_of(const std::string& name) {
  if (name == "prefix") return own_prefix();
  if (name == "cmake") return own_prefix() / "lib/cmake/onnxconv";
  if (name == "manual") return own_prefix() / "share/doc/onnxconv";
  if (name == "eigen") return tools().eigen;
  if (name == "cache") return entries_folder();
  throw UsageError(
      fmt::format("the folder is prefix, cmake, manual, eigen or cache, not {:?}", name));
}

int path(const Arguments& arguments) {
  fmt::print("{}\n", folder_of(arguments.operand("FOLDER")).string());
  return 0;
}

}  // namespace

Command path_command() {
  return {"path",
          "path FOLDER",
          "Prints where one of these lies: prefix, cmake, manual, eigen or cache.",
          {{"Options", {}}},
          path};
}

}  // namespace onnxconv::apps
