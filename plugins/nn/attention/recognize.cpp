// Walks back from the product with the values, through the softmax and whatever changes the scores,
// to the product of the query and the key. Nothing else may use a value on that way.
#include "recognize.hpp"

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absorb.hpp"
#include "onnxconv/internal/reshaping.hpp"
#include "trace.hpp"

using namespace onnxconv::sdk;

namespace {

// Adding this or less to a score leaves nothing of the score.
constexpr double swamping = -1e38;
// The most steps that may lie between the two products. It keeps the search short.
constexpr int most_steps = 10;

// Something that is added to the scores, or that says which of them to keep.
struct Term {
  Value value;
  // The scores to which it applies, whose leading axes may be split or merged.
  Value scores;
  std::optional<double> fill = {};
  bool inverted = false;
};

struct Scores {
  Node product;
  double scale = 1;
  double softcap = 0;
  std::vector<Term> terms = {};
};

// A scalar that training did not choose. Among initializers, those are whole or infinite.
std::optional<double> fixed_scalar(Value operand, Value scores) {
  const std::optional<double> number = operand.number();
  if (!number || operand.rank() > scores.rank()) return std::nullopt;
  return operand.is_learned() && *number != std::round(*number) ? std::nullopt : number;
}

// Whether a node regroups only the axes before the last two.
bool regroups(Node node) {
  const Value input = node.input(0);
  return only_reshapes(node) && input.rank() >= 3 && node.output().rank() >= 3 &&
         input.dim(-1) == node.output().dim(-1) && input.dim(-2) == node.output().dim(-2);
}

// A sum with Where(condition, 0, -infinity) is a choice, whose mask is a quarter of the size. A
// finite number swamps a plain score too, but not one to which an earlier mask may have been added.
Term added(Value value, Value scores, bool are_plain) {
  const Node choice = value.producer();
  if (!choice.is("Where")) return {value, scores};
  for (const bool inverted : {false, true}) {
    const std::optional<double> fill = fixed_scalar(choice.input(inverted ? 1 : 2), scores);
    const bool swamps = fill && *fill <= swamping && (are_plain || std::isinf(*fill));
    if (swamps && fixed_scalar(choice.input(inverted ? 2 : 1), scores) == 0) {
      return {choice.input(0), scores, fill, inverted};
    }
  }
  return {value, scores};
}

std::optional<Scores> match_scores(Value value, int steps);

std::optional<Scores> match_masking(Node node, int steps) {
  const size_t first = node.is("Where") ? 1 : 0;
  for (size_t side = 0; side < 2; ++side) {
    const Value input = node.input(first + side);
    const Value other = node.input(first + 1 - side);
    const std::optional<double> fill = fixed_scalar(other, input);
    if (input == other || (node.is("Where") && !fill)) continue;
    if (std::optional<Scores> scores = match_scores(input, steps)) {
      scores->terms.push_back(node.is("Where") ? Term{node.input(0), input, fill, side == 1}
                                               : added(other, input, scores->terms.empty()));
      return scores;
    }
  }
  return std::nullopt;
}

// factor * x, or factor * tanh(x).
std::optional<Scores> match_scaling(const Scaling& scaling, int steps) {
  const Node inner = scaling.input.producer();
  const bool caps = inner.is("Tanh") && scaling.input.has_one_user() && scaling.factor > 0;
  std::optional<Scores> scores = match_scores(caps ? inner.input(0) : scaling.input, steps);
  if (!scores || !scores->terms.empty() || scores->softcap != 0) return std::nullopt;
  scores->scale *= scaling.factor;
  if (caps) scores->softcap = scaling.factor;
  return scores;
}

std::optional<Scores> match_scores(Value value, int steps) {
  const Node node = value.producer();
  if (steps == 0 || !value.has_one_user()) return std::nullopt;
  if (node.is("MatMul")) return Scores{node};
  if (regroups(node)) return match_scores(node.input(0), steps - 1);
  if (node.is("Add") || node.is("Where")) return match_masking(node, steps - 1);
  const std::optional<Scaling> scaling = as_scaling(node);
  return scaling ? match_scaling(*scaling, steps - 1) : std::nullopt;
}

// p, from Where(IsNaN(p), 0, p).
Value before_nan_guard(Value weights) {
  const Node choice = weights.producer();
  const Node test = choice.input(0).producer();
  const Value guarded = choice.input(2);
  const bool guards = choice.is("Where") && test.is("IsNaN") && test.input(0) == guarded &&
                      fixed_scalar(choice.input(1), guarded) == 0 && test.output().has_one_user() &&
                      guarded.users().size() == 2 && !guarded.is_graph_output();
  return guards ? guarded : Value();
}

bool is_softmax_of_rows(Node node) {
  return node.is("Softmax") &&
         is_last_axis(node.get<int64_t>("axis", node.opset() < 13 ? 1 : -1), node.input(0));
}

// The heads that are merged with the batch in operands of rank 3, as far as the graph shows them.
// Any number that divides that axis gives the same result, but the true one spares transposes.
int64_t merged_heads(const Scores& scores, Value value) {
  const Value query = scores.product.input(0);
  const Dim items = query.dim(0);
  if (items != scores.product.input(1).dim(0) || items != value.dim(0)) return 1;
  Dims guesses;
  for (const Term& term : scores.terms) {
    if (term.scores.rank() > 3) guesses.push_back(term.scores.dim(-3));
  }
  const Order order = make_order({Role::batch, Role::length, Role::size}, query.shape().value());
  for (const Place& place : trace_back({query, order})) {
    if (place.value.rank() == 4) guesses.push_back(place.value.dim(1));
    if (place.value.rank() == 3) guesses.push_back(floor_div(place.value.dim(2), query.dim(2)));
  }
  for (const Dim guess : guesses) {
    const int64_t heads = guess.constant().value_or(0);
    if (heads > 1 && exact_quotient(items, heads)) return heads;
  }
  return 1;
}

// The kernel broadcasts, so an Expand to no more than the scores' own shape is not needed.
Value before_expanding(Value term, Value scores) {
  const Node expand = term.producer();
  if (!expand.is("Expand") || !expand.input(0).rank() || term.rank() > scores.rank()) return term;
  const Value input = expand.input(0);
  for (int axis = -1; axis >= -term.rank().value_or(0); --axis) {
    const Dim before = input.rank() >= -axis ? input.dim(axis) : 1;
    if (term.dim(axis) != before && term.dim(axis) != scores.dim(axis)) return term;
  }
  return input;
}

// The dims under which the kernel lays a term over [batch, heads, queries, keys], if there are any.
MaybeDims term_dims(Value term, Value scores, Dim heads) {
  MaybeDims shape = term.shape();
  const int rank = scores.rank().value_or(0);
  if (!shape || term.rank() > rank || rank > 5) return std::nullopt;
  const Dims dims = join(Dims(static_cast<size_t>(rank) - shape->size(), 1), *shape);
  const Dims leading = slice(dims, 0, dims.size() - 2);
  if (product(leading) == 1) return rank == 5 && term.rank() == 5 ? slice(dims, 3) : *shape;
  if (rank == 3) {
    const std::optional<Dim> batch = exact_quotient(dims[0], heads);
    const bool fits = batch && (heads == 1 || dims[0] == scores.dim(0));
    return fits ? MaybeDims(Dims{*batch, heads, dims[1], dims[2]}) : std::nullopt;
  }
  // A term that has more heads than the scores would multiply them.
  if (scores.dim(-3) != heads || (heads == 1 && leading.back() != 1)) return std::nullopt;
  if (rank == 4) return shape;
  return dims[0] == 1 ? MaybeDims(dims) : std::nullopt;
}

// Gives the terms to the kernel's bias, `keep` and mask, which it applies in that order.
bool assign_terms(Rewriter& node, const Scores& scores, Dim heads, FoundAttention& found) {
  for (const Term& term : scores.terms) {
    Value value = before_expanding(term.value, term.scores);
    const MaybeDims dims = term_dims(value, term.scores, heads);
    if (!dims) return false;
    const bool taken =
        term.fill ? static_cast<bool>(found.keep) : found.mask && (found.bias || found.keep);
    if (taken || (found.mask && found.bias)) return false;
    if (term.inverted) value = node.add("Not", {value});
    value = reshape(node, value, *dims);
    if (found.mask) found.bias = std::exchange(found.mask, Value());
    (term.fill ? found.keep : found.mask) = value;
    if (term.fill) found.settings.fill = static_cast<float>(*term.fill);
  }
  return true;
}

}  // namespace

void recognize_attention(Rewriter& node) {
  if (node.output().is_exact()) return;
  Value weights = node.input(0);
  while (weights.has_one_user() && regroups(weights.producer())) {
    weights = weights.producer().input(0);
  }
  const Value guarded = before_nan_guard(weights);
  const Node softmax = (guarded ? guarded : weights).producer();
  if (!weights.has_one_user() || !is_softmax_of_rows(softmax)) return;
  const std::optional<Scores> scores = match_scores(softmax.input(0), most_steps);
  if (!scores) return;

  FoundAttention found{.query = scores->product.input(0),
                       .key = scores->product.input(1),
                       .value = node.input(1),
                       .result = node.output(),
                       .transposed_key = true};
  const int rank = found.query.rank().value_or(0);
  if (rank < 3 || rank > 4 || node.input(0).rank() != rank ||
      (rank == 4 && node.input(0).dim(1) != found.query.dim(1)))
    return;
  if (rank == 3) found.heads = merged_heads(*scores, found.value);
  found.settings.scale = scores->scale;
  found.settings.softcap = static_cast<float>(scores->softcap);
  if (guarded) found.settings.zero_rows = "undefined";
  if (assign_terms(node, *scores, rank == 4 ? found.query.dim(1) : found.heads, found))
    fuse_attention(node, found);
}
