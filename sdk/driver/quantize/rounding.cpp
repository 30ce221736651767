#include "sdk/driver/quantize/rounding.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <numeric>

#include "onnxconv/sdk/grid.hpp"

namespace onnxconv::driver::quantize {
namespace {

using sdk::Grid;

// The work grows with the square of a part's length, and longer ones would need more windows.
constexpr int64_t longest_part = 1536;

void factorize(Moments::Part& part, Matrix& products, float floor, int64_t windows) {
  // Few windows show ties between columns that are not there.
  const float scarcity = static_cast<float>(products.rows()) / static_cast<float>(windows);
  products.diagonal() *= 1.01F + 0.3F * scarcity * scarcity;
  products.diagonal().array() += floor;
  std::vector<int64_t> order(part.columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t k) { return products(k, k); });
  const Matrix whole = products.selfadjointView<Eigen::Lower>();
  const Eigen::LLT<Matrix> cholesky(whole(order, order));
  part.feedback = cholesky.matrixL();
  part.feedback = part.feedback * part.feedback.diagonal().cwiseInverse().eval().asDiagonal();
  if (cholesky.info() != Eigen::Success || !part.feedback.allFinite()) part.feedback.setZero();
  const int64_t first = part.columns.front();
  std::ranges::transform(order, part.columns.begin(), [&](int64_t k) { return first + k; });
}

class Rounder {
 public:
  Rounder(const Matrix& weights, int bits, int64_t taps, const Moments* moments, const Row& steps)
      : weights_(weights), bits_(bits), taps_(taps), groups_(moments ? moments->groups : 1) {
    const int64_t depth = weights.cols();
    steps_ = steps.size() > 0 ? steps : Row::Ones(groups_ * depth);
    importance_ = Row::Ones(steps_.size());
    if (moments != nullptr) importance_ = moments->squares / moments->squares.mean() + 0.1F;
    if (!importance_.allFinite()) importance_.setOnes();
    const int64_t blocks = block_of(depth - 1) + 1;
    result.codes.resize(weights.rows(), depth);
    result.numbers.resize(weights.rows(), depth);
    result.scales.resize(weights.rows(), blocks);
    result.zeros.resize(weights.rows(), blocks);
    for (int64_t output = 0; output < weights.rows(); ++output) {
      fit_grids(output);
    }
  }

  // Gives the weight that the code stands for.
  float round(int64_t output, int64_t column, float wanted) {
    const int64_t block = block_of(column);
    const Grid grid{result.scales(output, block), result.zeros(output, block),
                    bits_ == 4 ? 15.0F : 255.0F};
    const float step = steps_[first_column(output) + column];
    const float code = result.codes(output, column) = grid.code(wanted * step);
    return result.numbers(output, column) = grid.number(code) / step;
  }

  // Each column is moved to make up for the errors of those before it, and then rounded. This is
  // the method of GPTQ, in the form that needs one Cholesky factor.
  void round_part(const Moments::Part& part) {
    constexpr int64_t band = 64;
    const int64_t outputs = weights_.rows() / groups_;
    const int64_t first = part.group * outputs;
    const int64_t length = std::ssize(part.columns);
    const Matrix plain =
        weights_.middleRows(first, outputs)(Eigen::placeholders::all, part.columns).transpose();
    Matrix errors(length, outputs);
    for (int64_t end = length; end > 0; end -= band) {
      const int64_t begin = std::max<int64_t>(end - band, 0);
      Matrix wanted = plain.middleRows(begin, end - begin);
      wanted.noalias() -= part.feedback.block(end, begin, length - end, end - begin).transpose() *
                          errors.bottomRows(length - end);
      for (int64_t k = end - 1; k >= begin; --k) {
        const int64_t column = part.columns[static_cast<size_t>(k)];
        for (int64_t i = 0; i < outputs; ++i) {
          errors(k, i) = round(first + i, column, wanted(k - begin, i)) - plain(k, i);
        }
        for (int64_t later = begin; later < k; ++later) {
          wanted.row(later - begin) -= part.feedback(k, later) * errors.row(k);
        }
      }
    }
  }

  Rounded result;

 private:
  int64_t block_of(int64_t column) const {
    return bits_ == 4 ? column / taps_ / nibbles_in_block * taps_ + column % taps_ : 0;
  }
  int64_t first_column(int64_t output) const {
    return groups_ == 1 ? 0 : output / (weights_.rows() / groups_) * weights_.cols();
  }

  void fit_grids(int64_t output) {
    const int64_t depth = weights_.cols();
    const int64_t stride = bits_ == 4 ? taps_ : 1;
    const int64_t span = bits_ == 4 ? nibbles_in_block * taps_ : depth;
    std::vector<float> numbers;
    std::vector<float> importance;
    for (int64_t block = 0; block < result.scales.cols(); ++block) {
      numbers.clear();
      importance.clear();
      const int64_t begin = block / stride * span;
      for (int64_t k = begin + block % stride; k < std::min(begin + span, depth); k += stride) {
        numbers.push_back(weights_(output, k) * steps_[first_column(output) + k]);
        importance.push_back(importance_[first_column(output) + k]);
      }
      const Grid grid =
          bits_ == 4 ? Grid::of_nibbles(numbers, importance) : Grid::of_bytes(numbers);
      result.scales(output, block) = grid.scale;
      result.zeros(output, block) = grid.zero;
    }
  }

  const Matrix& weights_;
  int bits_;
  int64_t taps_;
  int64_t groups_;
  Row steps_;
  Row importance_;
};

}  // namespace

Moments::Moments(const Source& source, const Observed& observed)
    : groups(source.groups), means(Row::Zero(observed.width)), squares(means) {
  const int64_t depth = observed.width / groups;
  const int64_t count = (depth + longest_part - 1) / longest_part;
  std::vector<Matrix> products;
  for (int64_t i = 0; i < groups * count; ++i) {
    const int64_t first = i % count * depth / count;
    const int64_t length = (i % count + 1) * depth / count - first;
    Part& part = parts.emplace_back(i / count, std::vector<int64_t>(static_cast<size_t>(length)));
    std::iota(part.columns.begin(), part.columns.end(), first);
    products.emplace_back(Matrix::Zero(length, length));
  }
  const float share = 1 / static_cast<float>(observed.windows);
  for (const Observed::Half& half : observed.halves) {
    observed.read(half, [&](const Matrix& windows) {
      means += share * windows.colwise().sum().array();
      squares += share * windows.colwise().squaredNorm().array();
      for (size_t i = 0; i < parts.size(); ++i) {
        const int64_t first = parts[i].group * depth + parts[i].columns.front();
        products[i].selfadjointView<Eigen::Lower>().rankUpdate(
            windows.middleCols(first, products[i].rows()).transpose(), share);
      }
    });
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    // A column that was quiet in the samples may speak up later, so it takes on little.
    Row sorted = products[i].diagonal().transpose().array();
    std::ranges::sort(sorted);
    const float floor = 0.02F * sorted[sorted.size() / 2] + 1e-5F * sorted.mean();
    factorize(parts[i], products[i], floor, observed.windows);
  }
}

Matrix for_each_weight(const Row& by_column, int64_t outputs, int64_t groups) {
  const int64_t depth = by_column.size() / groups;
  Matrix result(outputs, depth);
  for (int64_t output = 0; output < outputs; ++output) {
    result.row(output) = by_column.segment(output / (outputs / groups) * depth, depth);
  }
  return result;
}

Rounded round_weights(const Matrix& weights, int bits, int64_t taps, const Moments* moments,
                      const Row& steps) {
  Rounder rounder(weights, bits, taps, moments, steps);
  if (moments != nullptr) {
    for (const Moments::Part& part : moments->parts) {
      rounder.round_part(part);
    }
  }
  for (int64_t output = 0; moments == nullptr && output < weights.rows(); ++output) {
    for (int64_t column = 0; column < weights.cols(); ++column) {
      rounder.round(output, column, weights(output, column));
    }
  }
  return std::move(rounder.result);
}

}  // namespace onnxconv::driver::quantize
