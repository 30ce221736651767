// What a member of the state is before the first call.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

class StateStart {
 public:
  explicit StateStart(const Model& model);

  /// It rests on other inputs' dims. Refuses if the model does not tell one of them.
  std::vector<Dim> shape_of(const Value& input) const;

 private:
  void add_graph(const Graph& graph);
  void add_dim(Dim dim);
  /// Whether it is a number, or a dim of an input that the caller gives.
  bool is_given(Dim dim) const;
  Dim size_of(const Value& input, size_t axis) const;
  Dim guess_batch(const std::vector<Dim>& shape) const;

  const Model& model_;
  /// The symbols that something is added to, and what each is broadcast with.
  std::set<int> growing_;
  std::map<int, Dim> partners_;
  std::set<Dim> seen_;
};

}  // namespace onnxconv::core
