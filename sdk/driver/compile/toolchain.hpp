// The C++ compiler with the flags for one processor, behind the cache.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "sdk/driver/compile/compiler.hpp"
#include "sdk/driver/compile/source_tree.hpp"

namespace onnxconv::driver {

/// What the objects are for.
enum class Product { program, library };

/// Its const functions may be called from several threads. They throw CompileError.
class Toolchain {
 public:
  Toolchain(Compiler compiler, const std::string& march, Product product);

  const Compiler& compiler() const { return compiler_; }
  Format format() const { return format_; }
  /// Whether a library can check the processor, with code from `baseline`.
  bool checks_processor() const { return !baseline_.empty(); }
  /// For the instructions that every processor of the architecture has.
  Toolchain baseline() const;

  /// The compiler and its flags.
  Words command() const;
  std::filesystem::path compile(const Unit& unit) const;
  std::filesystem::path compile_to_assembly(const Unit& unit) const;
  std::filesystem::path assemble(std::string_view assembly) const;

  /// What follows the objects of a device's runtime, which loads its driver when it starts.
  Words dynamic_loader() const { return format_ == Format::elf ? Words{"-ldl"} : Words(); }
  /// The command that links these, but for its output.
  Words link_command(const Words& objects, const std::set<std::string>& libraries) const;
  std::filesystem::path link(const Words& objects, const std::set<std::string>& libraries) const;
  /// Zig builds its C++ library when it first links, for over a minute and on one core. This gets
  /// that done, so that it can overlap with other work.
  void prepare_to_link() const;

 private:
  void identify();
  std::filesystem::path precompiled_header(const Unit& unit) const;
  std::filesystem::path translate(const Unit& unit, const char* step, const char* name) const;

  Compiler compiler_;
  Words processor_;
  Words flags_;
  Words user_flags_;
  Format format_ = Format::elf;
  std::string baseline_;
  bool precompiles_ = true;
  /// Stands for the compiler, its flags, the processor and Eigen in the cache's keys.
  std::string identity_;
};

}  // namespace onnxconv::driver
