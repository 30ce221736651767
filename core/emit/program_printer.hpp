// Gives a program's variables their names, and prints its functions.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/emit/generated.hpp"
#include "core/emit/names.hpp"
#include "core/emit/outline.hpp"
#include "core/emit/program.hpp"

namespace onnxconv::core {

class ProgramPrinter {
 public:
  /// `library` holds the runtime and kernel files that the code includes.
  ProgramPrinter(const Model& model, const Program& program, const std::vector<Function>& functions,
                 const Library& library);

  /// The name of an input of `forward`, or of a member of the weights.
  const std::string& name(size_t variable) const { return global_names_.at(variable); }
  /// The members of the weights that some line refers to.
  const std::vector<size_t>& members() const { return members_; }

  /// The definitions of the formulas that have names.
  const std::string& formulas() const { return formula_definitions_; }
  /// A whole function, as a definition.
  std::string print(const Function& function);
  /// The statements of `forward`, and those that run at load time.
  std::string print_forward();
  std::string print_load();

 private:
  void find_roles(const Function& function);
  void name_members();
  void name_globals(const std::vector<Function>& functions, const Library& library);
  void name_formulas(const Lines& lines);
  void name_locals(const Function& function, const Identifiers& outer, bool is_forward);
  Words words_of(size_t index, const Function& function, bool is_parameter, bool is_alone) const;
  std::string type_of(size_t index) const;
  std::string declaration(size_t index) const;
  std::string variable_name(size_t index) const;
  std::string print_code(const Line& line) const;
  std::string print_statement(const Line& line) const;
  std::string print_lines(Lines lines, size_t depth) const;
  std::string shape_comment(const Value& value) const;

  const Model& model_;
  const Program& program_;
  Identifiers outer_scope_;
  Identifiers forward_scope_;
  std::vector<size_t> members_;
  std::unordered_map<size_t, std::string> global_names_;
  /// How steps write each function object.
  std::unordered_map<const Term*, std::string> formulas_;
  std::string formula_definitions_;
  /// For a result, the functions that return it, innermost first.
  std::unordered_map<size_t, std::vector<const Function*>> returned_by_;
  std::unordered_map<size_t, std::string> roles_;
  /// In the function that is being printed.
  std::unordered_map<size_t, std::string> local_names_;
  std::unordered_map<int, std::string> atom_names_;
};

}  // namespace onnxconv::core
