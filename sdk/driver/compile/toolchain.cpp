#include "sdk/driver/compile/toolchain.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "core/files.hpp"
#include "sdk/driver/system/cache.hpp"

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

// The kernels' vectors rest on the intrinsics, and on other processors on this.
constexpr std::string_view eigen_header = R"(#if !defined(__SSE2__) && !defined(__wasm_simd128__)
#include <Eigen/Core>
#endif
)";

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
Words without_instructions(const Words& flags) {
  Words kept;
  bool is_value = false;
  for (const std::string& word : flags) {
    if (is_value || !may_add_instructions(word)) kept.push_back(word);
    is_value = !is_value && takes_value(word);
  }
  return kept;
}

bool defines(const std::string& macros, std::string_view name) {
  return macros.find(fmt::format("#define {} ", name)) != macros.npos;
}

Format format_of(const std::string& macros) {
  if (defines(macros, "_WIN32")) return Format::coff;
  if (defines(macros, "__wasm__")) return Format::wasm;
  return defines(macros, "__APPLE__") ? Format::mach_o : Format::elf;
}

// The oldest processor of the compiler's target, if sdk/cmake/model can check for the newer ones.
std::string baseline_of(const std::string& macros) {
  if (defines(macros, "__x86_64__") || defines(macros, "__i386__")) return "x86-64";
  if (!defines(macros, "__aarch64__")) return "";
  if (defines(macros, "__APPLE__")) return "apple-m1";
  return defines(macros, "__linux__") ? "armv8-a" : "";
}

std::string eigen_version() {
  std::error_code missing;
  const auto time = fs::last_write_time(tools().eigen / "Eigen/Core", missing);
  return fmt::to_string(time.time_since_epoch().count());
}

}  // namespace

Toolchain::Toolchain(Compiler compiler, const std::string& march, Product product)
    : compiler_(std::move(compiler)),
      processor_(compiler_.processor_flags(march)),
      flags_{"-std=c++20", "-pipe", "-isystem", tools().eigen},
      user_flags_(words_of("CXXFLAGS")) {
  const bool is_wasi = !compiler_.zig.empty() && compiler_.command.back() == "wasm32-wasi";
  if (is_wasi) {
    flags_ = flags_ + Words{"-fwasm-exceptions", "-mllvm", "-wasm-use-legacy-eh=false"};
    if (!processor_.empty()) processor_[0] += "+exception_handling";
  } else {
    flags_.emplace_back("-pthread");
  }
  if (product == Product::library) {
    if (!is_wasi) flags_.emplace_back("-fPIC");
    flags_ = flags_ + Words{"-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"};
    // A library is made of assembly, which this would leave empty.
    user_flags_.emplace_back("-fno-lto");
  }
  if (!tools().libraries.empty() && !compiler_.is_cross) {
    flags_ = flags_ + Words{"-idirafter", tools().libraries / "include"};
  }
  identify();
  trim_cache();
}

// The predefined macros tell the compiler's version and target, and what "native" means here.
void Toolchain::identify() {
  const core::ScratchFolder folder(fs::temp_directory_path());
  core::write_file(folder.path() / "empty.cpp", "");
  std::string macros;
  try {
    macros = run_compiler(command() + Words{"-dM", "-E", folder.path() / "empty.cpp"}, "to start");
  } catch (const core::ModelError& error) {
    throw CompileError(fmt::format("{}\nRunning a model takes a C++20 compiler, which CXX can name",
                                   error.what()));
  }
  format_ = format_of(macros);
  baseline_ = baseline_of(macros);
  // GCC keeps AVX vectors on a stack that Windows aligns to 16 bytes only.
  if (format_ == Format::coff && !defines(macros, "__clang__")) {
    flags_.emplace_back("-Wa,-muse-unaligned-vector-move");
  }
  // GCC may list them in another order each time.
  std::set<std::string> lines;
  boost::split(lines, macros, boost::is_any_of("\n"));
  identity_ = cache_key({fmt::format("{} {}", command(), lines), eigen_version()});
}

Toolchain Toolchain::baseline() const {
  Toolchain result = *this;
  result.compiler_.command = without_instructions(compiler_.command);
  result.processor_ = compiler_.processor_flags(baseline_);
  result.user_flags_ = without_instructions(user_flags_);
  result.precompiles_ = false;
  result.identity_ = cache_key({identity_, "baseline"});
  return result;
}

// What is verified must be what ships, so these are the flags of sdk/cmake/model/library.cmake.
Words Toolchain::command() const {
  const Words shipped{"-O2", "-ftree-vectorize", "-fno-fast-math", "-ffp-contract=off"};
  return compiler_.command + processor_ + flags_ + shipped + user_flags_;
}

fs::path Toolchain::precompiled_header(const Unit& unit) const {
  std::string text(standard_headers);
  if (const auto found = unit.files.find("onnxconv/runtime/intrinsics.hpp");
      found != unit.files.end()) {
    text.append(found->second.substr(found->second.find("#if"))).append(eigen_header);
  }
  const auto make = [&](const fs::path& target) {
    const fs::path header = target.parent_path() / "prelude.hpp";
    core::write_file(header, text);
    run_compiler(command() + Words{"-x", "c++-header", header, "-o", target},
                 "on the standard library or Eigen");
  };
  return cached(cache_key({identity_, text}), "prelude.hpp.gch", make).replace_extension();
}

fs::path Toolchain::translate(const Unit& unit, const char* step, const char* name) const {
  return cached(unit.key({identity_, step}), name, [&](const fs::path& target) {
    Words words = command();
    if (precompiles_) words = words + Words{"-include", precompiled_header(unit)};
    run_compiler(words + Words{"-I", unit.folder, step, unit.folder / unit.path, "-o", target},
                 "on " + unit.path);
  });
}

fs::path Toolchain::compile(const Unit& unit) const { return translate(unit, "-c", "object.o"); }

fs::path Toolchain::compile_to_assembly(const Unit& unit) const {
  return translate(unit, "-S", "assembly.s");
}

fs::path Toolchain::assemble(std::string_view assembly) const {
  return cached(cache_key({identity_, assembly}), "object.o", [&](const fs::path& target) {
    const core::ScratchFolder folder(fs::temp_directory_path());
    const fs::path file = folder.path() / "assembly.s";
    core::write_file(file, assembly);
    // The text has its debugging information already.
    run_compiler(command() + Words{"-w", "-g0", "-c", file, "-o", target}, "to assemble");
  });
}

Words Toolchain::link_command(const Words& objects, const std::set<std::string>& libraries) const {
  // Zig builds its C++ library for the processor that the link names, and with the link's flags.
  Words words =
      (compiler_.zig.empty() ? command() : compiler_.command + Words{"-O2", "-s"}) + objects;
  if (!compiler_.zig.empty() && !compiler_.is_cross) words.emplace_back("-mcpu=baseline");
  // Another compiler has run-time libraries of its own, which those in the prefix must not hide.
  const bool is_ours = compiler_.command[0] == tools().compiler;
  if (!tools().libraries.empty() && !compiler_.is_cross && (is_ours || !libraries.empty())) {
    const std::string folder = tools().libraries / "lib";
    words = words + Words{"-L", folder, "-Wl,-rpath," + folder};
  }
  // A library's inline functions may call the libraries that it needs itself.
  if (!libraries.empty()) words.emplace_back("-Wl,--copy-dt-needed-entries");
  for (const std::string& library : libraries) {
    words.push_back("-l" + library);
  }
  return words;
}

fs::path Toolchain::link(const Words& objects, const std::set<std::string>& libraries) const {
  const Words words = link_command(objects, libraries);
  return cached(
      cache_key({identity_, fmt::format("{}", words)}), "program",
      [&](const fs::path& target) { run_compiler(words + Words{"-o", target}, "to link"); });
}

void Toolchain::prepare_to_link() const {
  if (compiler_.zig.empty()) return;
  const core::ScratchFolder folder(fs::temp_directory_path());
  core::write_file(folder.path() / "main.cpp", "int main() {}\n");
  run_compiler(link_command({folder.path() / "main.cpp"}, {}) + Words{"-o", folder.path() / "main"},
               "to build its C++ library");
}

}  // namespace onnxconv::driver
