// NAME_weights.hpp: the structs of the weights, the table of their places, and the constructors.
#pragma once

#include <map>
#include <string>

#include "core/emit/program_printer.hpp"
#include "core/emit/weights_file.hpp"

namespace onnxconv::core {

class WeightsHeader {
 public:
  /// Adds the weights to `file`. `model` is the name for the messages of errors.
  WeightsHeader(const Program& program, const ProgramPrinter& printer, WeightsFile& file,
                const std::string& model);

  /// That of an original function's weights, or nothing if it has none.
  std::string type_of(const Function& function) const;
  /// The structs, the table and the steps at load time.
  const std::string& definitions() const { return definitions_; }
  /// The whole file. `includes` are those that the steps at load time need.
  std::string print(const Generated& generated, const std::string& fingerprint,
                    const std::string& includes) const;

 private:
  std::string print_members(const Function& function);
  std::string declare(const std::string& wanted, const std::string& members);
  void add_rows(const Function& function, const std::string& prefix);
  void add_row(const std::string& path, size_t weight, bool is_source = false);
  std::string add_sources();
  std::string print_load(const std::string& model) const;

  const Program& program_;
  const ProgramPrinter& printer_;
  WeightsFile& file_;
  std::string structs_;
  std::set<std::string> type_names_{"Sources", "Tensor", "View", "Weights"};
  /// By their names and members, and by their functions.
  std::map<std::pair<std::string, std::string>, std::string> known_types_;
  Names types_;
  std::string rows_;
  std::set<std::string> members_;
  /// For the variable of a weight, each member that shows it.
  std::map<size_t, Words> paths_;
  std::string definitions_;
};

}  // namespace onnxconv::core
