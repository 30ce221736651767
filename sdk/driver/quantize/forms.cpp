#include "sdk/driver/quantize/forms.hpp"

#include <algorithm>

#include "core/import/tensors.hpp"
#include "onnxconv/runtime/numbers.hpp"
#include "sdk/driver/quantize/ranges.hpp"
#include "sdk/driver/system/process.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver::quantize {
namespace {

using Proto = onnx::TensorProto;

// With a row for each output.
Matrix weights_of(const Layer& layer) {
  const int64_t inner = layer.depth / layer.outer;
  Matrix weights(layer.outputs, layer.depth);
  if (inner == 1)
    weights = Eigen::Map<const Matrix>(layer.data, layer.depth, layer.outputs).transpose();
  for (int64_t i = 0; inner > 1 && i < layer.outer; ++i) {
    weights.middleCols(i * inner, inner) =
        Eigen::Map<const Matrix>(layer.data + i * layer.outputs * inner, layer.outputs, inner);
  }
  if (layer.factors.empty()) return weights;
  return Eigen::Map<const Eigen::VectorXf>(layer.factors.data(), layer.outputs).asDiagonal() *
         weights;
}

// Turns matrices with a row for each output into one layer's tensors.
class Maker {
 public:
  Maker(const Layer& layer, TensorStore& store)
      : weights(weights_of(layer)), layer_(layer), store_(store), shape_(layer.shape) {
    if (shape_.size() == 2) {
      shape_ = {layer.outputs, layer.depth};
      inputs_first_ = !is_stored_by_rows(layer);
      if (inputs_first_) std::swap(shape_[0], shape_[1]);
    }
  }

  Stored floats(Form form, const Moments* moments) const {
    const Matrix laid = laid_out(weights);
    if (form == Form::float32)
      return {.weights = store_.add(shape_, laid.data()), .biases = biases({})};
    std::vector<Float16> halves;
    halves.reserve(static_cast<size_t>(laid.size()));
    for (const float number : laid.reshaped<Eigen::RowMajor>()) {
      halves.emplace_back(number);
    }
    const std::string_view bytes(reinterpret_cast<const char*>(halves.data()), 2 * halves.size());
    const Matrix numbers = weights.unaryExpr([](float number) -> float { return Float16(number); });
    return {.weights = store_.add(Proto::FLOAT16, shape_, bytes),
            .biases = biases(mean_error(numbers, moments))};
  }

  Stored narrow(Form form, const Moments* moments) const {
    const Rounded rounded =
        round_weights(weights, form == Form::int4 ? 4 : 8, layer_.taps(), moments);
    const Row correction = mean_error(rounded.numbers, moments);
    if (form == Form::int8) return bytes(rounded, Proto::INT8, biases(correction));
    const size_t axis = inputs_first_ ? 0 : 1;
    Shape blocks = shape_;
    blocks[axis] = (blocks[axis] + nibbles_in_block - 1) / nibbles_in_block;
    return {.weights = codes(laid_out(rounded.codes), Proto::UINT4, shape_),
            .scales = store_.add(blocks, laid_out(rounded.scales).data()),
            .zeros = codes(laid_out(rounded.zeros), Proto::UINT4, blocks),
            .axis = static_cast<int64_t>(axis),
            .block_size = nibbles_in_block,
            .biases = biases(correction)};
  }

  // The codes are unsigned, since ONNX Runtime's sums with signed ones saturate without VNNI.
  Stored integers(const Moments& moments, const Ranges& ranges, const Row& shifts) const {
    const int64_t taps = layer_.taps();
    const Rounded rounded =
        round_weights(weights, 8, taps, &moments, by_column(ranges.steps, taps));
    Row correction = mean_error(rounded.numbers, &moments);
    correction -= products(rounded.numbers, by_column(shifts * ranges.steps, taps), moments.groups);
    return bytes(rounded, Proto::UINT8, biases(correction, (shifts != 0).any()));
  }

  Stored with_factors(Stored stored) const {
    if (layer_.uses.front().keeps_addend && !layer_.factors.empty()) {
      stored.factors = store_.add({layer_.outputs}, layer_.factors.data());
    }
    return stored;
  }

  const Matrix weights;

 private:
  static Row products(const Matrix& rows, const Row& window, int64_t groups) {
    return rows.cwiseProduct(for_each_weight(window, rows.rows(), groups))
        .rowwise()
        .sum()
        .transpose();
  }

  // Empty if the input was not watched.
  Row mean_error(const Matrix& numbers, const Moments* moments) const {
    return moments != nullptr ? products(weights - numbers, moments->means, moments->groups)
                              : Row();
  }

  Matrix laid_out(const Matrix& rows) const {
    if (inputs_first_) return rows.transpose();
    if (layer_.kind() != Kind::operand) return rows;
    const int64_t inner = layer_.depth / layer_.outer;
    Matrix result(layer_.outer * rows.rows(), inner);
    for (int64_t i = 0; i < layer_.outer; ++i) {
      result.middleRows(i * rows.rows(), rows.rows()) = rows.middleCols(i * inner, inner);
    }
    return result;
  }

  Proto codes(const Matrix& laid, Proto::DataType type, const Shape& shape) const {
    std::string all(static_cast<size_t>(laid.size()), 0);
    std::transform(laid.data(), laid.data() + laid.size(), all.begin(), [&](float code) {
      return static_cast<char>(static_cast<int>(code) - (type == Proto::INT8 ? 128 : 0));
    });
    if (type == Proto::UINT4) all = core::pack_elements(std::as_bytes(std::span(all)), 4);
    return store_.add(type, shape, all);
  }

  Stored bytes(const Rounded& rounded, Proto::DataType type, std::vector<Tensor> biases) const {
    const Shape list{layer_.outputs};
    return {.weights = codes(laid_out(rounded.codes), type, shape_),
            .scales = store_.add(list, rounded.scales.data()),
            // ONNX Runtime can take signed codes without zero points for unsigned ones.
            .zeros = codes(rounded.zeros, type, list),
            .axis = inputs_first_ || layer_.kind() == Kind::operand ? 1 : 0,
            .biases = std::move(biases)};
  }

  // Feedback leaves too little of a mean error to be worth a bias of its own.
  std::vector<Tensor> biases(const Row& correction, bool is_needed = false) const {
    std::vector<Tensor> result;
    for (const Use& use : layer_.uses) {
      Row bias = Row::Zero(layer_.outputs);
      std::ranges::copy(use.bias, bias.begin());
      const bool has_bias = is_needed || (bias != 0).any();
      if (correction.size() > 0) bias += correction;
      result.push_back(has_bias ? store_.add({layer_.outputs}, bias.data()) : Tensor());
    }
    return result;
  }

  const Layer& layer_;
  TensorStore& store_;
  Shape shape_;
  bool inputs_first_ = false;
};

// The layers that share a source, or one that has none.
struct Family {
  std::optional<size_t> source;
  std::vector<size_t> members;
};

class FormsMaker {
 public:
  FormsMaker(const Network& network, const std::vector<std::vector<Form>>& wanted,
             TensorStore& store)
      : network_(network), wanted_(wanted), store_(store) {
    forms.layers.resize(network.layers.size());
    forms.inputs.resize(network.sources.size());
  }

  void make(const Family& family, const std::vector<Observed>& observed) {
    std::optional<Moments> moments;
    if (family.source) moments.emplace(network_.sources[*family.source], observed[*family.source]);
    const Moments* known = moments ? &*moments : nullptr;
    std::map<size_t, Maker> rounding_input;
    for (const size_t index : family.members) {
      const Maker maker(network_.layers[index], store_);
      for (const Form form : wanted_[index]) {
        if (rounds_input(form)) {
          rounding_input.emplace(index, maker);
        } else {
          forms.layers[index][form] = maker.with_factors(
              form <= Form::float16 ? maker.floats(form, known) : maker.narrow(form, known));
        }
      }
    }
    if (rounding_input.empty()) return;
    make_integers(*family.source, observed[*family.source], *moments, rounding_input);
  }

  Forms forms;

 private:
  void make_integers(size_t index, const Observed& observed, const Moments& moments,
                     const std::map<size_t, Maker>& makers) {
    const Source& source = network_.sources[index];
    std::vector<const Matrix*> weights;
    for (const auto& [layer, maker] : makers) {
      weights.push_back(&maker.weights);
    }
    const Ranges ranges = choose_ranges(source, observed, moments, weights);
    const float zero = std::round(ranges.zeros.mean());
    const Row factors = ranges.steps.inverse();
    const Row shifts = ranges.zeros - zero;
    Shape list(source.kernel.size() + 1, 1);
    list[0] = source.channels;
    forms.inputs[index] = {
        store_.add(list, factors.data()),
        (shifts != 0).any() ? store_.add(list, shifts.data()) : Tensor(),
        store_.add(Proto::UINT8, {}, std::string(1, static_cast<char>(static_cast<int>(zero))))};
    for (const auto& [layer, maker] : makers) {
      forms.layers[layer][Form::static8] =
          maker.with_factors(maker.integers(moments, ranges, shifts));
    }
  }

  const Network& network_;
  const std::vector<std::vector<Form>>& wanted_;
  TensorStore& store_;
};

}  // namespace

bool is_stored_by_rows(const Layer& layer) {
  return std::ranges::count(layer.uses, Kind::table, &Use::kind) > 0;
}

bool fits_float16(const Layer& layer) {
  const float largest = weights_of(layer).cwiseAbs().maxCoeff();
  return largest <= Float16::largest() && largest > 1e-3F;
}

Forms make_forms(const Network& network, const std::vector<Observed>& observed,
                 const std::vector<std::vector<Form>>& wanted, TensorStore& store,
                 const Workshop& workshop) {
  std::vector<Family> families;
  for (size_t i = 0; i < network.layers.size(); ++i) {
    if (wanted[i].size() < 2) continue;
    // What suits one reader of shared weights would harm the others.
    std::optional<size_t> source = network.layers[i].source;
    if (network.layers[i].is_shared() || (source && !observed[*source].is_usable())) source.reset();
    auto family = source ? std::ranges::find(families, source, &Family::source) : families.end();
    if (family == families.end()) family = families.insert(family, {source, {}});
    family->members.push_back(i);
  }
  FormsMaker maker(network, wanted, store);
  Progress progress("rounding weights", families.size());
  run_jobs(families.size(), workshop.workers(), [&](size_t i) {
    maker.make(families[i], observed);
    progress.advance();
  });
  return std::move(maker.forms);
}

}  // namespace onnxconv::driver::quantize
