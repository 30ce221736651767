#include "sdk/driver/compile/compiler.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/program_options/parsers.hpp>
#include <cstdlib>

#include "core/files.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view advice = "`pip install 'onnxconv[compiler]'` brings";

// pip puts the package ziglang beside ours.
std::string find_zig() {
  if (std::string named = environment("ONNXCONV_ZIG"); !named.empty()) return named;
  const fs::path beside = own_prefix().parent_path() / "ziglang/zig";
  return fs::exists(beside) ? beside.string() : find_program("zig");
}

const fs::path& scratch_folder() {
  static const core::ScratchFolder folder(fs::absolute(fs::temp_directory_path()));
  return folder.path();
}

Compiler zig_compiler(const std::string& zig, const Target* target) {
  // Zig would keep a copy of each object for good, embedded weights included.
  setenv("ZIG_LOCAL_CACHE_DIR", scratch_folder().c_str(), 1);
  Words command{zig, "c++", "-g0", "-Wno-nullability-completeness"};
  if (target != nullptr) command = command + Words{"-target", std::string(target->triple)};
  return {command, zig, target != nullptr};
}

bool is_recent(const std::string& compiler) {
  if (find_program(compiler).empty()) return false;
  const fs::path probe = scratch_folder() / "probe.cpp";
  core::write_file(probe, R"(#include <span>
#if defined(__clang__) ? __clang_major__ < 14 : __GNUC__ < 12
#error
#endif
)");
  return run_process({compiler, "-std=c++20", "-E", probe}).succeeded();
}

}  // namespace

Words Compiler::processor_flags(const std::string& march) const {
  if (march == "default") return {};
  if (zig.empty()) return {"-march=" + march};
  // Zig has armv8.2-a+dotprod as generic+v8_2a+dotprod, and x86-64-v3 as x86_64_v3.
  std::string name = march;
  if (name.starts_with("armv")) {
    name.replace(0, 3, "generic+");
    boost::replace_first(name, "-a", "a");
  }
  std::ranges::replace(name, '-', '_');
  std::ranges::replace(name, '.', '_');
  return {"-mcpu=" + name};
}

Words Compiler::archiver() const {
  if (!zig.empty()) return {zig, "ar"};
  const std::string printed = run_compiler(command + Words{"-print-prog-name=ar"}, "to name ar");
  return {printed.substr(0, printed.find('\n'))};
}

Compiler find_compiler(const Target* target) {
  if (const Words named = words_of("CXX"); target == nullptr && !named.empty()) {
    const bool is_zig = named.size() == 2 && fs::path(named[0]).stem() == "zig";
    return is_zig ? zig_compiler(named[0], nullptr) : Compiler{named};
  }
  const std::string zig = find_zig();
  if (target != nullptr) {
    if (zig.empty()) core::refuse("--target takes Zig's compiler, which {}", advice);
    return zig_compiler(zig, target);
  }
  if (is_recent(tools().compiler)) return {{tools().compiler}};
  if (!zig.empty()) return zig_compiler(zig, nullptr);
  if (find_program(tools().compiler).empty()) {
    core::refuse("running a model takes a C++20 compiler. CXX can name one, and {} one", advice);
  }
  print_warning(fmt::format("{} is older than g++ 12 and clang++ 14. If it fails, {} another",
                            tools().compiler, advice));
  return {{tools().compiler}};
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

Words words_of(const char* variable) {
  Words words = boost::program_options::split_unix(environment(variable));
  std::erase(words, "");
  return words;
}

}  // namespace onnxconv::driver
