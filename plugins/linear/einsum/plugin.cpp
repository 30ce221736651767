#include <algorithm>
#include <map>

#include "onnxconv/kernels/einsum_equation.hpp"
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/reshaping.hpp"

using namespace onnxconv::sdk;
using namespace onnxconv::einsum_equation;

namespace {

// An equation applied to operands whose ranks are known.
struct Labelling {
  std::vector<Labels> operands;
  Labels result;
  std::map<int64_t, Dim> sizes;

  Dims dims(const Labels& labels) const {
    Dims found;
    for (const int64_t label : labels) {
      found.push_back(sizes.at(label));
    }
    return found;
  }
};

std::optional<Labelling> label(const std::string& equation, const Values& operands) {
  Labelling found;
  int widest = 0;
  for (const Value operand : operands) {
    const MaybeDims shape = operand.shape();
    if (!shape) return std::nullopt;
    const Labels labels = operand_labels(equation, std::ssize(found.operands), *operand.rank());
    for (int axis = 0; axis < labels.size(); ++axis) {
      Dim& size = found.sizes.try_emplace(labels[axis], 1).first->second;
      size = broadcast(size, (*shape)[axis]);
    }
    widest = std::max(widest, ellipsis_rank(labels));
    found.operands.push_back(labels);
  }
  found.result = result_labels(equation, widest);
  return found;
}

struct Einsum {
  struct Config {
    std::string equation;
  };

  static Config extract_config(const Node& node) {
    auto equation = node.get<std::string>("equation");
    std::erase(equation, ' ');
    return {equation};
  }

  static void infer_types(const Config& config, Inference& node) {
    const int64_t count = count_operands(config.equation);
    require(count == std::ssize(node.inputs()), "the equation has ", count,
            " operands, but the node has ", node.inputs().size());
    const auto found = label(config.equation, node.inputs());
    node.set_output(0, node.input(0).element(), found ? found->dims(found->result) : MaybeDims());
  }

  static void emit(const Config& config, Emitter& code) {
    code.call(templated("einsum", code.output().element()),
              quoted(std::string_view(config.equation)), code.inputs());
  }
};

Int64s positions(const Labels& labels, const Labels& wanted) {
  Int64s axes;
  for (const int64_t label : wanted) {
    axes.push_back(std::find(labels.begin(), labels.end(), label) - labels.begin());
  }
  return axes;
}

Value transpose(Rewriter& node, Value x, const Labels& from, const Labels& to) {
  return from == to ? x : node.add("Transpose", {x}, {{"perm", positions(from, to)}});
}

// Whether an operand has exactly the wanted labels, each once and with no need to broadcast.
bool is_plain(const Labelling& found, Value operand, const Labels& labels, const Labels& wanted) {
  return labels.size() == wanted.size() && operand.shape() == found.dims(labels);
}

// As a MatMul, a product can have packed weights, take an epilogue and be a part of attention.
void use_matmul(Rewriter& node) {
  if (node.inputs().size() != 2 || node.output().element() != Element::float32) return;
  const auto found = label(Einsum::extract_config(node).equation, node.inputs());
  if (!found) return;
  const size_t first = node.input(0).is_constant() ? 1 : 0;
  const Value a = node.input(first);
  const Value b = node.input(1 - first);
  const Labels& a_labels = found->operands[first];
  const Labels& b_labels = found->operands[1 - first];
  const Roles roles(a_labels, b_labels,
                    [&](int64_t label) { return contains(found->result, label); });
  const Labels a_order = joined(roles.batch, roles.rows, roles.depth);
  const Labels b_order = joined(roles.batch, roles.depth, roles.columns);
  if (roles.depth.empty() || !is_plain(*found, a, a_labels, a_order) ||
      !is_plain(*found, b, b_labels, b_order) || a_order.size() >= onnxconv::max_rank ||
      b_order.size() >= onnxconv::max_rank) {
    return;
  }
  const Dims batch = found->dims(roles.batch);
  const Dim depth = product(found->dims(roles.depth));
  // MatMul itself runs over several axes of rows, if they all meet the same matrix.
  const Dims rows =
      batch.empty() ? found->dims(roles.rows) : Dims{product(found->dims(roles.rows))};
  const Dims a_shape = join(join(batch, rows), {depth});
  const Dims b_shape = join(batch, {depth, product(found->dims(roles.columns))});
  if (!symbolic(join(a_shape, b_shape))) return;

  const Value left = reshape(node, transpose(node, a, a_labels, a_order), a_shape);
  const Value right = reshape(node, transpose(node, b, b_labels, b_order), b_shape);
  const Value y = reshape(node, node.add("MatMul", {left, right}), found->dims(roles.product()));
  node.replace(transpose(node, y, roles.product(), found->result));
}

// As a Transpose, a permutation can cancel with its neighbours.
void use_transpose(Rewriter& node) {
  if (node.inputs().size() != 1) return;
  const auto found = label(Einsum::extract_config(node).equation, node.inputs());
  if (!found || found->operands[0].size() != found->result.size()) return;
  node.replace(transpose(node, node.input(0), found->operands[0], found->result));
}

}  // namespace

ONNXCONV_PLUGIN("einsum", op<Einsum>("Einsum", since(12), trait::any_float),
                rewrite("einsum_as_matmul", stage::tidy, "Einsum", use_matmul),
                rewrite("einsum_as_transpose", stage::tidy, "Einsum", use_transpose));
