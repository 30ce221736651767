#include "sdk/driver/runner/toolchain.hpp"

#include <fmt/ranges.h>

#include <boost/program_options/parsers.hpp>

#include "core/files.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/system/installation.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

// What nearly every file includes, and what takes most of its time.
constexpr std::string_view standard_headers = R"(#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>
)";

Words words_of(const char* variable) {
  Words words = boost::program_options::split_unix(environment(variable));
  std::erase(words, "");
  return words;
}

std::string run_compiler(const Words& command, std::string_view task) {
  const Finished finished = run_process(command);
  if (finished.succeeded()) return finished.output;
  throw CompileError(fmt::format("the compiler failed {}: {}", task, finished.describe()));
}

const Tools& tools() {
  static const Tools found = read_tools(own_prefix());
  return found;
}

// Whether the next word is this option's value, and so no flag of its own.
bool takes_value(const std::string& word) {
  return word.starts_with("-X") || word == "-mllvm" || word == "-meabi" || word == "-mthread-model";
}

// As -mavx2 does. Flags such as -m32 and -mcmodel=large must be the same for every object.
bool may_add_instructions(const std::string& word) {
  if (word.starts_with("-march=") || word.starts_with("-mcpu=")) return true;
  if (word == "-m32" || word == "-mx32" || word == "-m64" || takes_value(word)) return false;
  return word.starts_with("-m") && !word.starts_with("-mno-") && word.find('=') == word.npos;
}

// A later -march does not undo a flag such as -mavx2.
Words for_baseline(const Words& command, const std::string& baseline) {
  Words kept;
  bool is_value = false;
  for (const std::string& word : command) {
    if (is_value || !may_add_instructions(word)) kept.push_back(word);
    is_value = !is_value && takes_value(word);
  }
  return kept + Words{"-march=" + baseline};
}

// The oldest processor of the compiler's target, if sdk/cmake/model can check for the newer ones.
std::string baseline_of(const std::string& macros) {
  const auto defines = [&](std::string_view name) {
    return macros.find(fmt::format("#define {} ", name)) != macros.npos;
  };
  if (defines("__x86_64__") || defines("__i386__")) return "x86-64";
  return defines("__aarch64__") && defines("__linux__") ? "armv8-a" : "";
}

std::string eigen_version() {
  std::error_code missing;
  const auto time = fs::last_write_time(tools().eigen / "Eigen/Core", missing);
  return fmt::to_string(time.time_since_epoch().count());
}

}  // namespace

Words emulator() { return words_of("ONNXCONV_EMULATOR"); }

Toolchain::Toolchain(const std::string& march, bool shared, std::string_view eigen_header)
    : compiler_(words_of("CXX")),
      flags_{"-std=c++20", "-march=" + march, "-pthread", "-pipe", "-isystem", tools().eigen},
      user_flags_(words_of("CXXFLAGS")),
      eigen_header_(eigen_header.substr(eigen_header.find('\n', eigen_header.find("#pragma")))) {
  if (compiler_.empty()) compiler_ = {tools().compiler};
  if (march == "default") std::erase(flags_, "-march=default");
  if (shared) flags_ = flags_ + Words{"-fPIC", "-fvisibility=hidden"};
  // The constructors of a library's variables must be in its objects, where `merge` finds them.
  if (shared) user_flags_.emplace_back("-fno-lto");
  if (!tools().libraries.empty()) {
    flags_ = flags_ + Words{"-idirafter", tools().libraries / "include"};
  }
  // The predefined macros tell the compiler's version, and what "native" means here.
  std::string macros;
  try {
    macros = run_compiler(command() + Words{"-dM", "-E", "-x", "c++", "/dev/null"}, "to start");
  } catch (const core::ModelError& error) {
    throw CompileError(fmt::format("{}\nRunning a model takes a C++20 compiler, which CXX can name",
                                   error.what()));
  }
  baseline_ = baseline_of(macros);
  identity_ = cache_key({fmt::format("{}", command()), macros, eigen_version()});
  trim_cache();
}

// What is verified must be what ships, so these are the flags of sdk/cmake/model/library.cmake.
Words Toolchain::command() const {
  const Words shipped{"-O2", "-ftree-vectorize", "-fno-fast-math", "-ffp-contract=off"};
  return compiler_ + flags_ + shipped + user_flags_;
}

fs::path Toolchain::precompiled_header(bool with_eigen) const {
  const std::string text = std::string(standard_headers) + (with_eigen ? eigen_header_ : "");
  const auto make = [&](const fs::path& target) {
    const fs::path header = target.parent_path() / "prelude.hpp";
    core::write_file(header, text);
    run_compiler(command() + Words{"-x", "c++-header", header, "-o", target},
                 "on the standard library or Eigen");
  };
  return cached(cache_key({identity_, text}), "prelude.hpp.gch", make).replace_extension();
}

fs::path Toolchain::compile(const fs::path& folder, const std::string& file, const Sources& sources,
                            Instructions instructions) const {
  const bool is_tuned = instructions == Instructions::tuned;
  std::vector<std::string_view> ingredients{identity_, file, is_tuned ? "tuned" : "baseline"};
  for (const auto& [path, text] : sources) {
    ingredients.insert(ingredients.end(), {path, text});
  }
  return cached(cache_key(ingredients), "object.o", [&](const fs::path& target) {
    const bool with_eigen = sources.contains("onnxconv/runtime/eigen.hpp");
    const Words start = is_tuned ? command() + Words{"-include", precompiled_header(with_eigen)}
                                 : for_baseline(command(), baseline_);
    run_compiler(start + Words{"-I", folder, "-c", folder / file, "-o", target}, "on " + file);
  });
}

Words Toolchain::link_inputs(const Words& objects, const std::set<std::string>& libraries) const {
  Words inputs = objects;
  // Another compiler has run-time libraries of its own, which those in the prefix must not hide.
  if (!tools().libraries.empty() && (compiler_[0] == tools().compiler || !libraries.empty())) {
    const std::string folder = tools().libraries / "lib";
    inputs = inputs + Words{"-L", folder, "-Wl,-rpath," + folder};
  }
  // A library's inline functions may call the libraries that it needs itself.
  if (!libraries.empty()) inputs.emplace_back("-Wl,--copy-dt-needed-entries");
  for (const std::string& library : libraries) {
    inputs.push_back("-l" + library);
  }
  return inputs;
}

fs::path Toolchain::link(const Words& objects, const std::set<std::string>& libraries) const {
  const Words inputs = link_inputs(objects, libraries);
  return cached(cache_key({identity_, fmt::format("{}", inputs)}), "program",
                [&](const fs::path& target) {
                  run_compiler(command() + inputs + Words{"-o", target}, "to link");
                });
}

// Else the standard library's templates are exported too, and a program may call these copies on a
// processor that cannot run them.
fs::path Toolchain::link_library(const Words& objects, const std::set<std::string>& libraries,
                                 const std::string& entry) const {
  const Words inputs = link_inputs(objects, libraries);
  const auto make = [&](const fs::path& target) {
    const std::string script = target.parent_path() / "exports.map";
    core::write_file(script, fmt::format("{{ global: {}; local: *; }};\n", entry));
    run_compiler(command() + inputs +
                     Words{"-shared", "-Xlinker", "--version-script=" + script, "-o", target},
                 "to link");
  };
  return cached(cache_key({identity_, fmt::format("{}", inputs), entry}), "library", make);
}

// The user's flags are left out, since a sanitizer's would link its library in.
fs::path Toolchain::merge(const Words& objects, std::string_view script) const {
  // A script does not reach into a section group, where Clang lists an inline variable's
  // constructor.
  const Words flags{"-r", "-nostdlib", "-Wl,--force-group-allocation"};
  const auto make = [&](const fs::path& target) {
    const fs::path file = target.parent_path() / "script.ld";
    core::write_file(file, script);
    run_compiler(compiler_ + objects + flags + Words{"-T", file, "-o", target}, "to link");
  };
  return cached(cache_key({identity_, fmt::format("{}", objects + flags), script}), "object.o",
                make);
}

}  // namespace onnxconv::driver
