// For the kernel of a layer, whose shader finishes its sums with vulkan_layer.glsl.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

/// A layer's shader, compiled with a function of the result and of its channel's number in each
/// list: `{shaders::linear_prelu, slopes}`. If each list has one number, that serves all channels.
struct Activation {
  Activation() = default;
  template <std::convertible_to<Shader> Main, std::convertible_to<View<float>>... Lists>
  Activation(const Main& main, const Lists&... numbers) : shader(main), lists{numbers...} {}
  /// For a layer with two shaders.
  template <std::convertible_to<View<float>>... Lists>
  Activation(Shader main, Shader second, const Lists&... numbers)
      : shader(main), second_shader(second), lists{numbers...} {}

  bool is_uniform() const {
    return lists[0].size() <= 1 && lists[1].size() <= 1 && lists[2].size() <= 1;
  }

  /// Fails unless each list has a number for so many channels.
  void check(int64_t channels) const {
    for (const View<float>& list : lists) {
      if (list.present() && list.size() < channels && !is_uniform()) {
        fail(list.size(), " numbers do not suit ", channels, " channels");
      }
    }
  }

  Shader shader = {};
  Shader second_shader = {};
  std::array<View<float>, 3> lists = {};
};

/// What a layer has taken over. The converter's `add_epilogue` writes it: only hand it on.
struct LayerOptions {
  View<float> bias = {};
  View<float> residual = {};
  Clamp clamp = {};
  Activation activation = {};
};

/// Gives activation(clamp(sums + bias + residual)), where the sums have the channels last.
class LayerResult {
 public:
  /// `shader` is the layer's own, without an activation. The options have the members of
  /// LayerOptions.
  template <class Options>
  LayerResult(Context& ctx, Shader shader, const Shape& shape, const Options& options)
      : ctx_(ctx),
        options_{options.bias, options.residual, options.clamp, options.activation},
        shader_(options.activation.shader.present() ? options.activation.shader : shader),
        y_(ctx.allocate<float>(shape)) {
    const int64_t channels = y_.dim(-1);
    if (options_.bias.present() && options_.bias.size() != channels) {
      fail("a bias of shape ", options_.bias.shape(), " does not suit ", channels, " channels");
    }
    options_.activation.check(channels);
  }

  /// The shader to dispatch, which has the activation.
  Shader shader() const { return shader_; }
  bool empty() const { return y_.size() == 0; }

  /// Computes some or all of the sums. `work` names only the layer's own constants and reads, and
  /// `layer` is the shader's struct Layer.
  template <class Layer>
  void dispatch(const Dispatch& work, const Layer& layer) {
    struct Parameters {
      Epilogue epilogue;
      Layer layer;
    };
    if (empty()) return;
    own_reads_ = work.reads.views().size();
    const Stage stage = broadcasts() ? Stage::sums : Stage::whole;
    ctx_.dispatch(with_epilogue(work, stage, y_, options_.bias), Parameters{epilogue(y_), layer});
  }

  /// Call it once every sum has been dispatched.
  Tensor<float> finish() {
    if (!broadcasts()) return std::move(y_);
    const Shape shape = broadcast_shapes(y_.shape(), options_.residual.shape());
    Tensor<float> y = ctx_.allocate<float>(shape);
    if (y.size() == 0) return y;
    options_.activation.check(shape.back());
    Epilogue parameters = epilogue(y);
    parameters.rank = shape.size();
    parameters.shape = shape;
    parameters.sum_strides = broadcast_strides(y_.shape(), shape);
    parameters.residual_strides = broadcast_strides(options_.residual.shape(), shape);
    const AnyView unused;
    Dispatch work{.shader = shader_, .groups = ctx_.groups_for(y.size())};
    for (size_t i = 0; i < own_reads_; ++i) {
      work.reads.push_back(unused);
    }
    ctx_.dispatch(with_epilogue(work, Stage::rest, y, y_), parameters);
    return y;
  }

 private:
  // A residual that broadcasts takes a second dispatch of the same shader.
  enum class Stage : uint8_t { whole, sums, rest };

  struct Epilogue {
    Int size;
    Int channels;
    Int has_bias;
    Int has_residual;
    Int list_step;
    Clamp clamp;
    Int rank = {};
    AxisInts shape = {};
    AxisInts sum_strides = {};
    AxisInts residual_strides = {};
  };

  bool broadcasts() const {
    return options_.residual.present() && options_.residual.shape() != y_.shape();
  }

  Epilogue epilogue(const AnyView& y) const {
    return {.size = y.size(),
            .channels = y.dim(-1),
            .has_bias = options_.bias.present(),
            .has_residual = options_.residual.present(),
            .list_step = options_.activation.is_uniform() ? 0 : 1,
            .clamp = options_.clamp};
  }

  Dispatch with_epilogue(const Dispatch& own, Stage stage, const AnyView& y,
                         const AnyView& addend) const {
    const auto& lists = options_.activation.lists;
    Dispatch work = own;
    work.constants = {static_cast<int64_t>(stage)};
    work.constants.append(own.constants.begin(), own.constants.end());
    work.writes = {y};
    work.reads = {addend, options_.residual, lists[0], lists[1], lists[2]};
    for (const AnyView* view : own.reads.views()) {
      work.reads.push_back(*view);
    }
    return work;
  }

  Context& ctx_;
  LayerOptions options_;
  Shader shader_;
  Tensor<float> y_;
  size_t own_reads_ = 0;
};

}  // namespace onnxconv::vulkan
