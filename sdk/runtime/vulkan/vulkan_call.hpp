// One call of `forward`: its commands are submitted once, at its end.
#pragma once

#include <memory>

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

class Call {
 public:
  /// For tensors of the host, it borrows memory and commands from the device.
  Call(const Device& device, onnxconv::Context& host)
      : borrowed_(new Context(device, host, device.lend_recorder())), context_(*borrowed_) {}

  Call(const Device& device, Context& context) : context_(context) {
    if (context.device() != device) fail("the context is for another device than the model");
  }

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { context_.end_call(); }

  operator Context&() { return context_; }
  Context* operator->() { return &context_; }

  void finish() { context_.finish(); }

  /// A failure on the device shows only once the state has its new tensors.
  template <class State>
  void finish(State& state) {
    state.is_interrupted = true;
    finish();
    state.is_interrupted = false;
  }

 private:
  std::unique_ptr<Context> borrowed_;
  Context& context_;
};

}  // namespace onnxconv::vulkan
