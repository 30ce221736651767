#include "core/emit/state_start.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/identifiers.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {

StateStart::StateStart(const Model& model) : model_(model) {
  if (!model.state_outputs.empty()) add_graph(model.main);
}

void StateStart::add_graph(const Graph& graph) {
  for (const Node* node : graph.nodes) {
    for (const Value* output : node->outputs) {
      if (output == nullptr || !output->type.shape) continue;
      for (const Dim dim : *output->type.shape) {
        add_dim(dim);
      }
    }
    for (const Graph* body : node->bodies()) {
      add_graph(*body);
    }
  }
}

void StateStart::add_dim(Dim dim) {
  if (!dim.known() || dim.is_constant() || !seen_.insert(dim).second) return;
  const DimTable& table = model_.dims;
  const Polynomial sum = table.polynomial(dim);
  for (const auto& [monomial, coefficient] : sum) {
    if (monomial.size() == 1 && coefficient == 1 && sum.size() > 1 && constant_term(sum) >= 0)
      growing_.insert(monomial.front());
    for (const int index : monomial) {
      const Atom& atom = table.atom(index);
      for (const auto& [side, other] : {std::pair(atom.a, atom.b), std::pair(atom.b, atom.a)}) {
        const std::optional<int> operand = table.as_atom(side);
        if (operand && atom.operation == OC_MAX) growing_.insert(*operand);
        if (operand && atom.operation == OC_BROADCAST && is_given(other))
          partners_.try_emplace(*operand, other);
        // A window over an axis adds to it too, but then divides.
        if (atom.operation != OC_FLOOR_DIV) add_dim(side);
      }
    }
  }
}

bool StateStart::is_given(Dim dim) const {
  const std::optional<int> symbol = model_.dims.as_atom(dim);
  const Value* source = symbol ? model_.dims.atom(*symbol).source : nullptr;
  const bool is_input =
      source != nullptr && source->graph == &model_.main && source->producer == nullptr;
  return dim.is_constant() || (is_input && !model_.state_outputs.contains(source));
}

Dim StateStart::size_of(const Value& input, size_t axis) const {
  const Dim declared = (*input.type.shape)[axis];
  if (is_given(declared)) return declared;
  const int symbol = *model_.dims.as_atom(declared);
  const Type& next = model_.main.output(model_.state_outputs.at(&input))->type;
  const Dim after = next.shape ? (*next.shape)[axis] : Dim();
  if (after.is_constant()) return after;
  if (growing_.contains(symbol)) return Dim::of(0);
  if (is_given(after)) return after;
  if (const auto partner = partners_.find(symbol); partner != partners_.end())
    return partner->second;
  return {};
}

// Axis 0 of the first input that the caller gives, unless the member may have that already.
Dim StateStart::guess_batch(const std::vector<Dim>& shape) const {
  for (const Value* input : model_.main.inputs) {
    const bool has_batch =
        input->type.is_tensor() && input->type.shape && input->type.shape->size() > 1;
    if (!has_batch || model_.state_outputs.contains(input)) continue;
    const Dim batch = input->type.shape->front();
    const auto is_batch = [&](Dim dim) { return dim.known() && !dim.is_constant(); };
    return shape.front() == batch || std::ranges::any_of(shape, is_batch) ? Dim() : batch;
  }
  return {};
}

std::vector<Dim> StateStart::shape_of(const Value& input) const {
  std::vector<Dim> shape;
  for (size_t axis = 0; axis < input.type.shape->size(); ++axis) {
    shape.push_back(size_of(input, axis));
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    // Exporters often leave the batch unnamed, or name it anew in each input.
    if (!shape[axis].known()) shape[axis] = guess_batch(shape);
    // The branch for a merged decoder's first call does not read its cache.
    if (!shape[axis].known() && model_.only_reader.contains(&input)) shape[axis] = Dim::of(0);
    if (shape[axis].known()) continue;
    const std::vector<std::string>& labels = model_.dim_labels.at(&input);
    const bool has_label = axis < labels.size() && is_identifier(labels[axis]);
    refuse(
        "--state cannot tell at what size axis {} of the input {} starts, which is {}: give it "
        "with {}",
        axis, quote(input.name), print_type(model_.dims, input.type),
        has_label ? "--dim " + labels[axis] + "=N or with --shape" : "--shape");
  }
  return shape;
}

}  // namespace onnxconv::core
