#include "sdk/driver/compile/library_builder.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "sdk/driver/compile/private_names.hpp"
#include "sdk/driver/compile/wasi.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/system/progress.hpp"

// Written by _onnxconv_embed.
extern const oc_kernel onnxconv_guard_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const oc_kernel onnxconv_cmake_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_cmake_file_count;

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view one_build =
    R"(extern "C" [[gnu::visibility("default")]] const struct onnxconv_api* {}_c_api();
{})";

// One of several builds. Its three names in C get the suffix here.
constexpr std::string_view guarded_build = R"(#define {name}_c_api onnxconv_table_{suffix}
{code}
#define onnxconv_build onnxconv_build_{suffix}
#define onnxconv_initializers onnxconv_initializers_{suffix}
#include "sdk/cmake/model/build.hpp"
extern "C" {{
ONNXCONV_DESCRIBE_BUILD;
}}
)";

constexpr std::string_view build_in_guard = R"(extern const Build onnxconv_build_{suffix};
const onnxconv_api* onnxconv_table_{suffix}();
{declarations}extern const Function onnxconv_initializers_{suffix}[] = {{{initializers}nullptr}};
)";

constexpr std::string_view guard = R"(#include "sdk/driver/guard/guard.hpp"
extern "C" {{
{builds}
{exported} const onnxconv_api* {name}_c_api() {{
  static const onnxconv_api api = guarded_table("{name}", std::array{{{choices}}});
  return &api;
}}
}}
)";

std::string describe_build(const std::string& suffix, const Words& initializers) {
  std::string declarations;
  std::string list;
  for (const std::string& name : initializers) {
    declarations += fmt::format("void {}();\n", name);
    list += name + ", ";
  }
  return fmt::format(build_in_guard, fmt::arg("suffix", suffix),
                     fmt::arg("declarations", declarations), fmt::arg("initializers", list));
}

}  // namespace

Words library_names(const std::string& name) {
  return {name + ".so", name + ".dll", name + ".dylib", name + ".wasm", "lib" + name + ".a"};
}

LibraryBuilder::LibraryBuilder(const core::Registry& registry, LibrarySettings settings)
    : settings_(std::move(settings)), sources_(registry) {
  const Compiler compiler = find_compiler(settings_.target);
  for (const std::string& march : settings_.marches) {
    toolchains_.emplace_back(compiler, march, Product::library);
  }
  if (toolchains_.size() > 1 && !toolchains_[0].checks_processor()) {
    core::refuse(
        "a library can choose among processors only on x86-64 and AArch64: give one --march");
  }
  sources_.add("sdk/driver/guard/", {onnxconv_guard_files, 1});
  sources_.add("sdk/cmake/model/", {onnxconv_cmake_files, onnxconv_cmake_file_count});
}

Words LibraryBuilder::file_names(const std::string& name) const {
  if (settings_.is_static) return {library_names(name).back()};
  const Format format = toolchains_[0].format();
  Words names{library_names(name)[static_cast<size_t>(format)]};
  if (format == Format::coff) names.push_back(name + ".lib");
  return names;
}

// The model's own comes first, since it may take longest.
std::vector<Unit> LibraryBuilder::units_of(const Converted& model, const std::string& code) {
  std::vector<Unit> units{sources_.unit(fmt::format("model_{:.12}.cpp", cache_key({code})), code)};
  for (const std::string& path : model.sources) {
    units.push_back(sources_.unit(path, sources_.text_of(path)));
  }
  return units;
}

void LibraryBuilder::run_beside_linker(size_t count, const std::function<void(size_t)>& job) {
  Progress progress("compiling", count + 1);
  run_jobs(count + 1, settings_.jobs, [&](size_t i) {
    if (i > 0) job(i - 1);
    if (i == 0 && !settings_.is_static) toolchains_[0].prepare_to_link();
    progress.advance();
  });
}

Words LibraryBuilder::compile_one_build(const Converted& model) {
  const Toolchain& toolchain = toolchains_[0];
  const std::string code = fmt::format(one_build, model.name, model.code);
  const std::vector<Unit> units = units_of(model, code);
  Words objects(units.size());
  run_beside_linker(units.size(), [&](size_t i) { objects[i] = toolchain.compile(units[i]); });
  if (toolchain.format() != Format::wasm || toolchain.compiler().zig.empty()) return objects;
  return objects + compile_exception_support(toolchain);
}

Words LibraryBuilder::compile_guarded_builds(const Converted& model) {
  // Two static libraries meet in one program. Those of the other kind can share cached objects.
  const std::string owner = settings_.is_static ? model.name + "_" : "";
  const size_t count = model.sources.size() + 1;
  Words suffixes;
  Words codes(toolchains_.size());
  std::vector<Unit> units;
  for (std::string& code : codes) {
    suffixes.push_back(fmt::format("{}build{}", owner, suffixes.size()));
    code = fmt::format(guarded_build, fmt::arg("name", model.name),
                       fmt::arg("suffix", suffixes.back()), fmt::arg("code", model.code));
    std::ranges::move(units_of(model, code), std::back_inserter(units));
  }
  std::vector<Words> assemblies(toolchains_.size(), Words(count));
  run_beside_linker(units.size(), [&](size_t i) {
    const fs::path file = toolchains_[i / count].compile_to_assembly(units[i]);
    assemblies[i / count][i % count] = core::map_file(file).bytes;
  });

  std::string builds;
  Words choices;
  for (size_t i = 0; i < suffixes.size(); ++i) {
    PrivateBuild build = with_private_names(assemblies[i], suffixes[i]);
    assemblies[i] = std::move(build.assemblies);
    builds += describe_build(suffixes[i], build.initializers);
    choices.push_back(
        fmt::format("Choice{{&onnxconv_build_{0}, onnxconv_table_{0}}}", suffixes[i]));
  }
  const Progress progress("assembling");
  Words objects(units.size());
  run_jobs(units.size(), settings_.jobs, [&](size_t i) {
    objects[i] = toolchains_[i / count].assemble(assemblies[i / count][i % count]);
  });

  const bool is_windows = toolchains_[0].format() == Format::coff;
  const char* exported = !is_windows           ? "[[gnu::visibility(\"default\")]]"
                         : settings_.is_static ? ""
                                               : "[[gnu::dllexport]]";
  const std::string code =
      fmt::format(guard, fmt::arg("builds", builds), fmt::arg("exported", exported),
                  fmt::arg("name", model.name), fmt::arg("choices", fmt::join(choices, ", ")));
  return Words{toolchains_[0].baseline().compile(sources_.unit("guard.cpp", code))} + objects;
}

// Not in the cache, which holds no weights. All builds call this one object.
std::string LibraryBuilder::compile_weights(const Converted& model) {
  const Toolchain& first = toolchains_[0];
  const fs::path file = sources_.folder() / sources_.unit("weights.cpp", model.embedding).path;
  fs::create_symlink(fs::absolute(model.weights),
                     sources_.folder() / (model.name + ".safetensors"));
  std::string object = sources_.folder() / "weights.o";
  run_compiler((first.checks_processor() ? first.baseline() : first).command() +
                   Words{"-I", sources_.folder(), "-c", file, "-o", object},
               "to embed the weights");
  return object;
}

void LibraryBuilder::link(const Converted& model, const Words& objects, const fs::path& library) {
  const std::string entry = model.name + "_c_api";
  const std::string exports = sources_.folder() / "exports.map";
  Words flags{"-shared"};
  switch (toolchains_[0].format()) {
    case Format::coff:
      // Else MinGW's library would need its compiler's beside it.
      if (toolchains_[0].compiler().zig.empty()) flags.emplace_back("-static");
      flags = flags + Words{"-Xlinker", "--out-implib", "-Xlinker",
                            fs::path(library).replace_extension("lib")};
      break;
    case Format::mach_o:
      flags.push_back("-Wl,-install_name,@rpath/" + library.filename().string());
      break;
    case Format::wasm:
      flags = wasi_module_flags(entry);
      break;
    default:
      // Else the standard library's templates are exported too.
      core::write_file(exports, fmt::format("{{ global: {}; local: *; }};\n", entry));
      flags = flags + Words{"-Wl,--gc-sections", "-Xlinker", "--version-script=" + exports};
  }
  if (!model.device.empty()) flags = flags + toolchains_[0].dynamic_loader();
  run_compiler(toolchains_[0].link_command(objects, model.libraries) + flags + Words{"-o", library},
               "to link");
}

void LibraryBuilder::build(const Converted& model, const fs::path& folder) {
  if (!model.libraries.empty() && !toolchains_[0].compiler().zig.empty()) {
    core::refuse(
        "the model needs {}, which Zig's compiler lacks: name another compiler in CXX, without "
        "--target",
        fmt::join(model.libraries, " and "));
  }
  sources_.add(model);
  Words objects =
      toolchains_[0].checks_processor() ? compile_guarded_builds(model) : compile_one_build(model);
  const Progress progress("linking");
  if (!model.embedding.empty()) objects.push_back(compile_weights(model));
  const fs::path library = folder / file_names(model.name)[0];
  if (!settings_.is_static) return link(model, objects, library);
  // In the cache they all have one name.
  for (size_t i = 0; i < objects.size(); ++i) {
    const fs::path member = sources_.folder() / fmt::format("{}_{}.o", model.name, i);
    fs::create_symlink(fs::absolute(objects[i]), member);
    objects[i] = member;
  }
  run_compiler(toolchains_[0].compiler().archiver() + Words{"qcs", library} + objects,
               "to make the archive");
}

}  // namespace onnxconv::driver
