// Has each node's plugin write its lines, and gives the plugins the pieces that they ask for.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/emit/program.hpp"
#include "core/identifiers.hpp"
#include "core/options.hpp"

namespace onnxconv::core {

class Registry;

class StepWriter {
 public:
  StepWriter(Model& model, const Ports& ports, const Options& options, const Registry& registry)
      : model_(model),
        terms_(model.terms),
        ports_(ports),
        options_(options),
        registry_(registry),
        program_{&model.terms, &model.dims, &ports} {}

  Program write_model();

  // What the ABI offers to plugins. Arithmetic on dims is text, with marks for its variables.
  const Term* operand(const Value& given, bool movable);
  std::string symbolic_elements(const Value& value);
  std::string dim(Dim dim);
  const Term* new_variable(const std::string& name);
  std::string add_shader(std::string_view name, std::string_view text);
  /// Without code, it declares.
  void define(const std::vector<Value*>& values, const Term* code);
  void write_line(const Term* code, int32_t kind);
  void write_body(Graph& graph);

 private:
  void write_load_time_nodes(const Graph& graph);
  void write_node(Node& node);
  const Value* as_read(const Value* value) const;

  // In step_ports.cpp.
  void write_inputs();
  void write_slot_inputs();
  void check_rank(const Value& input);
  void start_member(const Value& input);
  void define_symbols(const Value& value);
  /// A symbol's variable or, if that of a slot, the size itself.
  const Term* input_size(Dim size);
  const Term* interruption() const;
  /// Checks the input's dims against the symbols that other axes have given.
  void check_ties(const Value& input);
  const Graph* only_body_of(const Value& input) const;
  void write_return();

  void write_profile_mark(Node& node);
  /// What follows a value's definition: its symbols, and the check of its shape.
  void settle(const Value& value);
  void add_line(Line line, const Value* shown = nullptr, bool is_pure = false);
  const Term* call(const std::string& function, Terms arguments);
  const Term* make_tensor(const char* function, const std::string& types, Terms arguments);

  bool may_define(const Value* value) const;
  size_t new_value_variable(const Value& value, Variable::Kind kind);
  void define_tuple(const std::vector<Value*>& values, const Term* code);
  const Term* weight(const Value& value);
  const Term* dims(const std::vector<Dim>& list);

  std::string atom_name(int atom);
  bool may_wait(int atom) const;
  std::string condition(Dim truth);
  const Term* define_dim(int atom, std::string word, const Term* code);
  const Term* member_call(const Term* tensor, const std::string& call);
  const Term* size_of(const Atom& symbol, const Term* tensor, int64_t axis);
  const Term* name_for_messages(const std::string& name);

  Model& model_;
  TermTable& terms_;
  const Ports& ports_;
  const Options& options_;
  const Registry& registry_;
  Program program_;
  Lines* lines_ = nullptr;
  /// The node that is being written, last, and those whose bodies it lies in.
  std::vector<const Node*> nodes_;
  std::string callee_;
  int steps_ = 0;
  /// For the next line.
  bool may_fail_early_ = false;
  bool is_glue_ = false;

  std::unordered_map<const Value*, size_t> variables_;
  std::map<std::tuple<const void*, int32_t, std::vector<Dim>, std::string>, size_t> weights_;
  Identifiers shader_names_;
  /// The variable of each atom that has one, and the atoms that each open block defined.
  std::unordered_map<int, size_t> atoms_;
  std::vector<std::vector<int>> blocks_{{}};
};

}  // namespace onnxconv::core
