// Sums of products over named axes. Operands are multiplied from left to right, as matrices.
#pragma once

#include <array>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/einsum_equation.hpp"
#include "onnxconv/kernels/matmul.hpp"
#include "onnxconv/kernels/reduce.hpp"
#include "onnxconv/runtime/broadcast.hpp"

namespace onnxconv {
namespace einsum_equation {

// A tensor with a label on each axis. An axis of size 1 counts as absent, which broadcasts it.
template <class T>
struct Term {
  View<T> values;
  Labels labels;

  Labels present() const {
    Labels found;
    for (int axis = 0; axis < labels.size(); ++axis) {
      if (values.shape()[axis] != 1) found.push_back(labels[axis]);
    }
    return found;
  }

  // The step along each wanted label. That of a repeated label runs down the diagonal.
  Shape strides(const Labels& wanted) const {
    const Shape dense = broadcast_strides(values.shape(), values.shape());
    Shape steps = Shape::filled(wanted.size(), 0);
    for (int i = 0; i < wanted.size(); ++i) {
      for (int axis = 0; axis < labels.size(); ++axis) {
        if (labels[axis] == wanted[i]) steps[i] += dense[axis];
      }
    }
    return steps;
  }
};

template <class T>
class Evaluator {
 public:
  explicit Evaluator(Context& ctx) : ctx_(ctx) { sizes_.fill(1); }

  // Notes an operand's sizes, and that it needs its labels.
  void declare(const Labels& labels, const Shape& shape, int64_t position) {
    for (int axis = 0; axis < labels.size(); ++axis) {
      const auto first = std::find(labels.begin(), labels.end(), labels[axis]) - labels.begin();
      if (shape[first] != shape[axis]) fail("Einsum takes a diagonal of ", shape, ", not a square");
      sizes_[labels[axis]] = broadcast_dim(sizes_[labels[axis]], shape[axis]);
      last_use_[labels[axis]] = position;
    }
  }

  void keep(const Labels& labels) {
    for (const int64_t label : labels) {
      last_use_[label] = INT64_MAX;
    }
  }

  // Multiplies two terms, and sums over the labels that nothing after `position` needs.
  Term<T> contract(const Term<T>& a, const Term<T>& b, int64_t position) {
    const Roles roles(a.present(), b.present(),
                      [&](int64_t label) { return last_use_[label] > position; });
    if (roles.depth.empty()) {
      const Pointwise multiply{[](T x, T y) { return detail::wrapping(x) * detail::wrapping(y); }};
      const Tensor<T> product = multiply(ctx_, matrices(a, roles.batch, roles.rows, {}),
                                         matrices(b, roles.batch, {}, roles.columns));
      return {product.reshaped(shape(roles.product())), roles.product()};
    }
    const bool transposed = b.present() == joined(roles.batch, roles.columns, roles.depth);
    const View<T> left = matrices(a, roles.batch, roles.rows, roles.depth);
    const View<T> right = transposed ? matrices(b, roles.batch, roles.columns, roles.depth)
                                     : matrices(b, roles.batch, roles.depth, roles.columns);
    const Tensor<T> product = matmul(ctx_, left, right, {.transpose_b = transposed});
    return {product.reshaped(shape(roles.product())), roles.product()};
  }

  // A dense tensor with the wanted axes, summed over the term's others.
  View<T> arrange(const Term<T>& term, const Labels& wanted) {
    const Labels present = term.present();
    const Labels distinct = others(present, {});
    View<T> values = distinct == present ? term.values.reshaped(shape(distinct))
                                         : copy_strided(ctx_, term.values.data(), shape(distinct),
                                                        term.strides(distinct));
    const Labels summed = others(distinct, wanted);
    if (!summed.empty()) {
      values = reduce_sum(ctx_, values, {.axes = places(summed, distinct), .keep_dims = false});
    }
    const Labels kept = those(wanted, [&](int64_t label) { return contains(distinct, label); });
    return transpose(ctx_, values, places(kept, others(distinct, summed))).reshaped(shape(wanted));
  }

 private:
  // Where each of the labels is among `all`.
  static Ints places(const Labels& labels, const Labels& all) {
    Ints axes;
    for (const int64_t label : labels) {
      axes.push_back(std::find(all.begin(), all.end(), label) - all.begin());
    }
    return axes;
  }

  static Labels others(const Labels& labels, const Labels& excluded) {
    return those(labels, [&](int64_t label) { return !contains(excluded, label); });
  }

  Shape shape(const Labels& labels) const {
    Shape dims;
    for (const int64_t label : labels) {
      dims.push_back(sizes_[label]);
    }
    return dims;
  }

  View<T> matrices(const Term<T>& term, const Labels& batch, const Labels& rows,
                   const Labels& columns) {
    return arrange(term, joined(batch, rows, columns))
        .reshaped({shape(batch).product(), shape(rows).product(), shape(columns).product()});
  }

  Context& ctx_;
  std::array<int64_t, label_count> sizes_{};
  std::array<int64_t, label_count> last_use_{};
};

}  // namespace einsum_equation

/// Einstein summation, as NumPy has it.
template <class T>
View<T> einsum(Context& ctx, std::string_view equation, std::initializer_list<View<T>> operands) {
  using namespace einsum_equation;
  using Wide = Compute<T>;
  const auto count = static_cast<int64_t>(operands.size());
  if (count_operands(equation) != count) fail("\"", equation, "\" is not for ", count, " operands");
  const View<T>* operand = operands.begin();
  const auto labels = [&](int64_t i) { return operand_labels(equation, i, operand[i].rank()); };
  const auto term = [&](int64_t i) {
    return Term<Wide>{convert<Wide>(ctx, operand[i]), labels(i)};
  };

  Evaluator<Wide> evaluator(ctx);
  int widest = 0;
  for (int64_t i = 0; i < count; ++i) {
    evaluator.declare(labels(i), operand[i].shape(), i);
    widest = std::max(widest, ellipsis_rank(labels(i)));
  }
  const Labels result = result_labels(equation, widest);
  evaluator.keep(result);

  Term<Wide> product = term(0);
  for (int64_t i = 1; i < count; ++i) {
    product = evaluator.contract(product, term(i), i);
  }
  return convert<T>(ctx, evaluator.arrange(product, result));
}

}  // namespace onnxconv
