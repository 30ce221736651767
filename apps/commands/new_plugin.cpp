#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <span>

#include "apps/commands/commands.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/identifiers.hpp"
#include "sdk/driver/options/shared_options.hpp"

// The files of sdk/template, written by _onnxconv_embed.
extern const oc_kernel onnxconv_template_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_template_file_count;

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;

// What each @KEY@ of the template stands for.
using Fields = std::map<std::string, std::string>;

// The plugin's name as that of its library, its kernel's file and its kernel.
std::string plugin_name(const Arguments& arguments) {
  const std::string& given = arguments.operand("NAME");
  std::string name = boost::replace_all_copy(given, "-", "_");
  if (!core::is_identifier(name) || !core::Identifiers().is_free(name)) {
    throw UsageError(fmt::format(
        "NAME is {:?}, but it must be letters, digits and underscores, and no reserved word",
        given));
  }
  // A kernel file with the name of another plugin's would bring a warning at each use.
  const core::Registry registry = load_plugins(arguments);
  if (registry.source("onnxconv/kernels/" + name + ".hpp") != nullptr ||
      registry.source("onnxconv/kernels/" + name + ".cpp") != nullptr) {
    throw UsageError(fmt::format("a plugin has a kernel called {0}: try my_{0} as NAME", name));
  }
  return name;
}

Fields read_fields(const Arguments& arguments) {
  const std::string op = arguments.required("op");
  std::string domain = arguments.text("domain", "");
  if (domain == "ai.onnx") domain.clear();
  if (!core::is_identifier(op)) {
    throw UsageError(fmt::format("--op takes a name such as MyOp, not {:?}", op));
  }
  if (!domain.empty() && !core::is_dotted_name(domain)) {
    throw UsageError(fmt::format("--domain takes a name such as com.example, not {:?}", domain));
  }
  return {{"NAME", plugin_name(arguments)},
          {"OP", op},
          {"REGISTERED", domain.empty() ? op : domain + "::" + op},
          {"IN_TEXT", domain.empty() ? op : domain + "." + op}};
}

int new_plugin(const Arguments& arguments) {
  const fs::path folder = arguments.required("output");
  const Fields fields = read_fields(arguments);
  const std::string& name = fields.at("NAME");
  const std::map<std::string, std::string> paths{{"CMakeLists.txt.in", "CMakeLists.txt"},
                                                 {"README.md.in", "README.md"},
                                                 {"plugin.cpp.in", "plugin.cpp"},
                                                 {"kernel.hpp.in", "kernels/" + name + ".hpp"},
                                                 {"test.cpp.in", "tests/" + name + ".cpp"}};
  for (const auto& [source, path] : paths) {
    if (fs::exists(fs::symlink_status(folder / path))) {
      core::refuse("{} exists: choose another folder", (folder / path).string());
    }
  }
  for (const oc_kernel& file : std::span(onnxconv_template_files, onnxconv_template_file_count)) {
    std::string text(file.text.data, file.text.size);
    for (const auto& [key, value] : fields) {
      boost::replace_all(text, "@" + key + "@", value);
    }
    core::write_file(folder / paths.at(file.name), text);
  }
  fmt::print(
      "Wrote a plugin in which {} multiplies by a factor. Its README.md says what to change.\n"
      "To build and test it, run in {}:\n"
      "  cmake -S . -B build\n"
      "  cmake --build build\n"
      "  ctest --test-dir build --output-on-failure\n",
      fields.at("REGISTERED"), folder.string());
  return 0;
}

}  // namespace

Command new_plugin_command() {
  return {"new-plugin",
          "new-plugin NAME --op OP --domain DOMAIN -o DIR",
          "Writes a plugin for one op, which builds and passes its test.",
          {{"Options",
            {{"op", "OP", "the op's name in the model"},
             {"domain", "DOMAIN", "the op's domain (default: ai.onnx, the standard's)"},
             {"output,o", "DIR", "the folder to write"}}},
           plugin_group()},
          new_plugin};
}

}  // namespace onnxconv::apps
