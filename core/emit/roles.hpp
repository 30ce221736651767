// What each value and weight is to the steps around it. Kernels say so in their headers:
//
//   // onnxconv-names: attention(query, key, value, keep=mask) -> attended
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "core/emit/generated.hpp"
#include "core/emit/program.hpp"

namespace onnxconv::core {

class Roles {
 public:
  Roles(const Program& program, const Library& library);

  /// The word that its own step has for it, and that of the first step to read it. Either may be
  /// empty.
  const std::string& made_as(size_t variable) const { return find(made_as_, variable); }
  const std::string& read_as(size_t variable) const { return find(read_as_, variable); }
  /// For one that is only moved about before a step reads it, that step's word.
  const std::string& leads_to(size_t variable) const { return find(leads_to_, variable); }
  /// For one inside an operand, the word for that operand.
  const std::string& lies_in(size_t variable) const { return find(lies_in_, variable); }
  /// The word for the result of a line's call.
  std::string word_of(const Line& line) const;

 private:
  using Table = std::unordered_map<size_t, std::string>;
  struct Kernel {
    Words operands;
    Words results;
    /// Words for the options whose own names say too little.
    std::map<std::string, std::string> options;
  };

  static const std::string& find(const Table& table, size_t variable);
  void read_kernels(const Library& library);
  const Kernel& kernel_of(const Term& call) const;
  void add_line(const Line& line);
  void trace_back(const Line& line);
  void add_inner(const Kernel& kernel, const Term& argument, const std::string& operand);
  void add_formula_operands(const Term& list, size_t first);

  const Program& program_;
  std::map<std::string, Kernel, std::less<>> kernels_;
  Table made_as_;
  Table read_as_;
  Table leads_to_;
  Table lies_in_;
};

}  // namespace onnxconv::core
