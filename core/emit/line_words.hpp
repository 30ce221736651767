// What the model's modules call the lines of a function. Results and weights are named after it.
#pragma once

#include <map>

#include "core/emit/names.hpp"
#include "core/emit/naming.hpp"

namespace onnxconv::core {

class LineWords {
 public:
  LineWords(const Naming& naming, const Function& function);

  /// Empty unless the step does the work of a module, or has the weights of one.
  Words of_step(const Line& line) const;
  Words of_call(const Function& callee) const;
  /// `layers`, or `layer1_1_to_3` if the list has more entries than the loop.
  Words of_loop(const std::vector<size_t>& callees) const;

 private:
  struct Module {
    size_t steps = 0;
    size_t working = 0;
    size_t layers = 0;
  };

  Words module_words(const Line& line) const;
  bool is_alike_in_copies(const Line& line, const std::string& word) const;
  Words weights_words(const Line& line) const;

  const Naming& naming_;
  const Program& program_;
  const Function& function_;
  bool is_shared_;
  std::map<Path, Module> modules_;
};

/// The paths of a function's members in its struct of weights: `query.bias`. `results` has the
/// names of its locals, for steps that no module names. In member_names.cpp.
Names name_members(const Naming& naming, const Function& function, const LineWords& words,
                   const Names& results);

}  // namespace onnxconv::core
