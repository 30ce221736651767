// Prints a program's functions, with the names that it finds for them.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/emit/generated.hpp"
#include "core/emit/naming.hpp"
#include "core/emit/program.hpp"

namespace onnxconv::core {

class ProgramPrinter {
 public:
  /// `library` holds the runtime and kernel files that the code includes.
  ProgramPrinter(const Program& program, const Library& library);

  /// Of the variables of an original function. Those of `forward` include the inputs.
  const Names& names_in(const Function& function) const { return locals_.at(function.original); }
  const std::string& name_of(const Function& function) const {
    return functions_.at(function.original);
  }

  /// The definitions of the formulas that have names: those that loading needs, and the others.
  const std::string& load_formulas() const { return load_formulas_; }
  const std::string& formulas() const { return formula_definitions_; }
  /// A whole original function, as a definition. `weights` is the type of its struct, if it has
  /// one.
  std::string print(const Function& function, const std::string& weights) const;
  /// The statements of `forward`.
  std::string print_forward() const;
  /// Some of those that run at load time, with the paths of their members in the weights.
  std::string print_load(const Lines& lines, const Names& members) const;

 private:
  struct Scope;

  void name_formulas();
  std::string type_of(size_t index) const;
  /// The parameters that come in a struct, of a function that would have too many.
  std::vector<size_t> packed_parameters(const Function& function) const;
  const Term* with_named_arguments(const Term& call) const;
  std::string print_code(const Line& line, const Scope& scope) const;
  std::string print_statement(const Line& line, const Scope& scope) const;
  std::string print_lines(Lines lines, const Scope& scope) const;
  std::string print_struct(const std::string& name, const std::vector<size_t>& members,
                           const Names& names) const;

  const Program& program_;
  Roles roles_;
  Identifiers outer_scope_;
  Names functions_;
  std::unordered_map<size_t, Names> locals_;
  /// How steps write each function object.
  std::unordered_map<const Term*, std::string> formulas_;
  std::string load_formulas_;
  std::string formula_definitions_;
};

}  // namespace onnxconv::core
