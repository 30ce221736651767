// The context as generated code holds it during one call on a device. See steps.hpp.
#pragma once

#include "onnxconv/runtime/steps.hpp"
#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

/// It serves the kernels of the device and those of the host alike.
class StepContext {
 public:
  StepContext(Context& context, std::string_view model, std::span<const StepRow> table)
      : context_(context), steps_(context.host(), model, table) {
    context.begin_call();
  }

  /// These four count.
  operator Context&() {
    step();
    return context_;
  }
  operator onnxconv::Context&() { return steps_; }
  onnxconv::Context* operator->() { return steps_.operator->(); }
  void step() { steps_.step(); }

  /// These two do not.
  Context& device() { return context_; }
  onnxconv::Context& context() { return steps_.context(); }

  onnxconv::StepContext::Body enter_body(int number) { return steps_.enter_body(number); }

 private:
  Context& context_;
  onnxconv::StepContext steps_;
};

/// An output that shares its elements with no input, weight or other output.
template <class T>
Tensor<T> own(Context& ctx, View<T> result) {
  return ctx.writable(std::move(result));
}

}  // namespace onnxconv::vulkan
