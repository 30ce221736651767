// What one caller of a model needs to itself on a device: memory, and a list of commands.
// Each generated folder has a copy of this file, which #pragma once would take for another.
#ifndef ONNXCONV_RUNTIME_VULKAN_CONTEXT_HPP
#define ONNXCONV_RUNTIME_VULKAN_CONTEXT_HPP

#include <functional>
#include <memory>
#include <optional>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/vulkan_device.hpp"
#include "onnxconv/runtime/vulkan_dispatch.hpp"

namespace onnxconv::vulkan {

/// Records commands, which run in their order once `finish` submits them. It serves one call at a
/// time. Keep it between calls, so that they reuse its memory.
class Context {
 public:
  explicit Context(Device device);
  /// Runs the steps that stay on the processor with `host`, which must outlive it.
  Context(Device device, onnxconv::Context& host);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  /// Runs what is still recorded.
  ~Context();

  const Device& device() const { return device_; }
  const Limits& limits() const { return device_.limits(); }
  onnxconv::Context& host() { return *host_; }
  operator onnxconv::Context&() { return *host_; }

  /// A copy on the device. It runs all that is recorded, and waits. Absent stays absent.
  template <class T>
  Tensor<T> upload(const onnxconv::View<T>& source) {
    Tensor<T> result = upload_later(source);
    finish();
    return result;
  }

  /// The same, but until the next `finish` only the commands of this context see its elements.
  template <class T>
  Tensor<T> upload_later(const onnxconv::View<T>& source) {
    if (!source.present()) return {};
    Tensor<T> result = allocate<T>(source.shape());
    write(source.data(), result);
    return result;
  }

  /// A copy on the host. It runs all that is recorded, and waits.
  template <class T>
  onnxconv::Tensor<T> download(const View<T>& source) {
    onnxconv::Tensor<T> result = download_later(source);
    finish();
    return result;
  }

  /// The same, but its elements are set only by the next `finish`.
  template <class T>
  onnxconv::Tensor<T> download_later(const View<T>& source) {
    if (!source.present()) return {};
    onnxconv::Tensor<T> result = host_->allocate_output<T>(source.shape());
    read(source, result.data(), result.buffer());
    return result;
  }

  /// Borrows a caller's buffer, made for storage and for transfers. The offset must be a multiple
  /// of 256, and what writes the elements must have been submitted to the same queue.
  template <class T>
  View<T> borrow(const BufferRange& range, const Shape& shape) const {
    return View<T>(borrow(range, shape, sizeof(T)));
  }

  /// Submits what is recorded, if anything is, and waits. Fails if a shader met a bad index.
  void finish();
  /// Finishes, and gives the memory that no tensor uses back to the device.
  void trim();

  // The rest is for generated code and kernels.

  /// What the steps of each `forward` begin with: the start of a profile.
  void begin_call();

  /// A tensor whose elements are not yet set. It has fewer than 2^31.
  template <class T>
  Tensor<T> allocate(const Shape& shape) {
    return Tensor<T>(allocate(shape, sizeof(T), 0));
  }

  /// A tensor with every bit clear.
  template <class T>
  Tensor<T> zeros(const Shape& shape) {
    Tensor<T> result = allocate<T>(shape);
    clear(result);
    return result;
  }

  /// The elements of `view` in a tensor that nothing else refers to. Copies only if it must.
  template <class T>
  Tensor<T> writable(View<T> view) {
    if (view.is_unique() || view.size() == 0) return Tensor<T>(std::move(view));
    Tensor<T> result = allocate<T>(view.shape());
    copy(view, 0, result, 0, view.size());
    return result;
  }

  /// A tensor of a larger shape for an output that grows from call to call. It starts where `input`
  /// does if nothing else refers to that and there is room. Otherwise it is new, and has room to
  /// spare. Comparing their `range()` tells which.
  template <class T>
  Tensor<T> grow(const View<T>& input, const Shape& shape) {
    return Tensor<T>(grow(input, shape, sizeof(T)));
  }

  /// The same bytes as another type.
  template <class To>
  static View<To> reinterpret(const AnyView& view, const Shape& shape) {
    return View<To>(reinterpret(view, shape, sizeof(To)));
  }

  /// Copies `count` elements, between offsets that need no alignment.
  void copy(const AnyView& from, int64_t from_offset, const AnyView& to, int64_t to_offset,
            int64_t count);

  /// Runs a shader after all that wrote its tensors, or read those that it writes. `parameters` is
  /// its binding 0: a struct of Int, AxisInts and float, in the order of the shader's block.
  template <class Parameters>
  void dispatch(const Dispatch& work, const Parameters& parameters) {
    static_assert(std::is_trivially_copyable_v<Parameters> && sizeof(Parameters) <= 4096);
    dispatch(work, &parameters, sizeof(parameters));
  }

  /// The workgroups that have an invocation for each of `count` items.
  int64_t groups_for(int64_t count) const { return ceil_div(count, limits().workgroup); }

  /// For a shader to write: an int64_t in which it leaves any index outside [-size, size). The call
  /// then fails as `normalize_index` would have in this step.
  AnyView index_check(int64_t size);

  /// Has `finish` call `report` with the seconds since the mark before: those of the device if
  /// commands lie between, and else those of the host.
  void mark(std::function<void(double)> report);

 private:
  friend class Call;

  Context(Device device, onnxconv::Context& host, std::shared_ptr<Recorder> recorder);

  void abandon() noexcept;
  void end_call() noexcept;
  AnyView allocate(const Shape& shape, int width, int64_t spare_bytes);
  AnyView grow(const AnyView& input, const Shape& shape, int width);
  AnyView borrow(const BufferRange& range, const Shape& shape, int width) const;
  static AnyView reinterpret(AnyView view, const Shape& shape, int width);
  void clear(const AnyView& tensor);
  void write(const void* data, const AnyView& tensor);
  void read(const AnyView& tensor, void* data, Buffer share);
  void dispatch(const Dispatch& work, const void* parameters, size_t size);

  Device device_;
  std::optional<onnxconv::Context> own_host_;
  onnxconv::Context* host_;
  std::shared_ptr<Recorder> recorder_;
};

}  // namespace onnxconv::vulkan

#endif
