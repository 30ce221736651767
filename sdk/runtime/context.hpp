// What one caller of a model needs to itself: scratch memory and threads.
// Each generated folder has a copy of this file, which #pragma once would take for another.
#ifndef ONNXCONV_RUNTIME_CONTEXT_HPP
#define ONNXCONV_RUNTIME_CONTEXT_HPP

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <type_traits>

#include "onnxconv/runtime/conversion.hpp"
#include "onnxconv/runtime/tensor.hpp"

/// The version of what kernels and callers use of the runtime. Later ones only add to it.
#define ONNXCONV_RUNTIME_VERSION 1

namespace onnxconv {

/// A pool of threads that a Context can borrow.
class Executor {
 public:
  virtual ~Executor() = default;
  /// Calls `task(argument)` once, on another thread, without waiting for it. If it throws
  /// instead, the call of the model does too.
  virtual void schedule(void (*task)(void*), void* argument) = 0;
};

namespace detail {

/// A loop for the threads to share.
struct Loop {
  void (*call)(const void* body, int64_t begin, int64_t end, int thread);
  const void* body;
  int64_t count;
  double nanoseconds;
};

/// The threads behind parallel_for.
class Workers {
 public:
  virtual ~Workers() = default;
  virtual void run(const Loop& loop) = 0;
};

}  // namespace detail

/// Scratch memory and threads for calls to a model, one call at a time. Keep it between calls, so
/// that they reuse its memory.
class Context {
 public:
#if !defined(ONNXCONV_BARE)
  /// Works on the calling thread alone.
  Context() = default;
  /// Works on `threads` threads, the caller's included. Fails if one cannot start.
  explicit Context(int threads);
  /// The same, but borrows the other threads from `executor`, which must outlive the context.
  Context(int threads, Executor& executor);
#endif
  /// Works on the calling thread and in `buffer` alone, and fails if that is too small. The buffer
  /// must outlive the context, and the tensors and models that were made with it.
  explicit Context(std::span<std::byte> buffer) : arena_(buffer) {}

  int threads() const { return threads_; }

  /// Takes `bytes` of memory from the system now and writes to it, so that a call need not. The
  /// context keeps them until `trim`.
  void reserve(size_t bytes) {
    arena_.reserve(bytes);
    // An output that is copied is far smaller than the scratch memory.
    if (!arena_.is_borrowed()) outputs_.reserve(bytes / 8 + 1024);
  }
  /// Gives all memory that no tensor uses back to the system now. A context also gives back, by
  /// itself, what its recent calls did not need.
  void trim() {
    arena_.trim();
    outputs_.trim();
  }
  /// The most memory that was in use. For a context with a buffer, it is the size of buffer that
  /// suffices for the same calls.
  size_t peak_memory() const { return arena_.peak() + outputs_.peak(); }

  /// What each `forward` begins with, so that the context knows which calls are recent.
  void begin_call() {
    arena_.count_call();
    outputs_.count_call();
  }

  /// A tensor whose elements are not yet set.
  template <class T>
  Tensor<T> allocate(const Shape& shape) {
    return allocate_in<T>(arena_, shape);
  }

  /// The same, for one that the caller of the model may keep. It lies apart from the
  /// scratch memory, which it would keep alive.
  template <class T>
  Tensor<T> allocate_output(const Shape& shape) {
    return allocate_in<T>(arena_.is_borrowed() ? arena_ : outputs_, shape);
  }

  /// A tensor with every element set to `value`.
  template <class T>
  Tensor<T> filled(const Shape& shape, const T& value) {
    Tensor<T> result = allocate<T>(shape);
    std::fill(result.begin(), result.end(), value);
    return result;
  }

  /// A tensor with the shape of `input`, for a result that may overwrite it: the very elements of
  /// `input` if nothing else refers to them, and unset elements otherwise.
  template <class T>
  Tensor<T> reuse(const View<T>& input) {
    if (!input.buffer().unique()) return allocate<T>(input.shape());
    return Tensor<T>(input.data(), input.shape(), input.size(), input.buffer());
  }

  /// A tensor of a larger shape for an output that grows from call to call. It starts where `input`
  /// does if nothing else refers to that and there is room. Otherwise it is new, and has room to
  /// spare.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  Tensor<T> grow(const View<T>& input, const Shape& shape) {
    const int64_t size = checked_size(shape);
    if (input.buffer().claim(input.data(), static_cast<uint64_t>(size) * sizeof(T))) {
      return Tensor<T>(input.data(), shape, size, input.buffer());
    }
    // No more than `own` lets pass. A caller that keeps its input will not hand this one back.
    const Tensor<T> roomy = allocate_output<T>({size + (input.buffer().unique() ? size / 8 : 0)});
    return Tensor<T>(roomy.data(), shape, size, roomy.buffer());
  }

  /// The elements of `view` in a tensor that nothing else refers to. Copies only if it must.
  template <class T>
  Tensor<T> writable(View<T> view) {
    Tensor<T> result = reuse(view);
    if (result.data() != view.data()) std::copy(view.begin(), view.end(), result.begin());
    return result;
  }

  /// The same, for a tensor to keep. It also copies one that would keep much other memory alive: a
  /// slice of a larger tensor, or a small tensor amid the scratch memory.
  template <class T>
  Tensor<T> own(View<T> view) {
    if (view.buffer().unique() && view.is_snug()) return Tensor<T>(std::move(view));
    Tensor<T> result = allocate_output<T>(view.shape());
    std::copy(view.begin(), view.end(), result.begin());
    return result;
  }

  /// Calls `body(begin, end)`, or `body(begin, end, thread)` with thread < threads(), for ranges
  /// that cover [0, count) once. `cost` is roughly the nanoseconds that one item takes: little work
  /// stays on this thread. The body must not fail or use the context.
  template <class Body>
  void parallel_for(int64_t count, double cost, const Body& body) {
    const auto call = [](const void* erased, int64_t begin, int64_t end, int thread) {
      const Body& typed = *static_cast<const Body*>(erased);
      if constexpr (std::is_invocable_v<const Body&, int64_t, int64_t, int>) {
        typed(begin, end, thread);
      } else {
        typed(begin, end);
      }
    };
    run({call, &body, count, static_cast<double>(count) * cost});
  }

 private:
  template <class T>
  static Tensor<T> allocate_in(Arena& arena, const Shape& shape) {
    const int64_t size = checked_size(shape);
    Buffer buffer = arena.allocate(static_cast<uint64_t>(size) * sizeof(T));
    T* data = static_cast<T*>(buffer.data());
    if constexpr (!std::is_trivially_copyable_v<T>) {
      const auto count = static_cast<size_t>(size);
      std::uninitialized_default_construct_n(data, count);
      buffer.destroy_with([](void* p, size_t n) { std::destroy_n(static_cast<T*>(p), n); }, count);
    }
    return Tensor<T>(data, shape, size, std::move(buffer));
  }

  void run(const detail::Loop& loop) {
    constexpr double worth_sharing = 3000;
    if (workers_ != nullptr && loop.count > 1 && loop.nanoseconds > worth_sharing) {
      workers_->run(loop);
    } else if (loop.count > 0) {
      loop.call(loop.body, 0, loop.count, 0);
    }
  }

  Arena arena_{Arena::Use::scratch};
  Arena outputs_{Arena::Use::outputs};
  int threads_ = 1;
  std::unique_ptr<detail::Workers> workers_;
};

/// A tensor written out in the source.
template <class T>
Tensor<T> tensor(Context& ctx, const Shape& shape, std::initializer_list<T> elements) {
  return ctx.writable(View<T>(std::span(elements.begin(), elements.size()), shape));
}

/// A tensor of rank 0.
template <class T>
Tensor<T> scalar(Context& ctx, const T& value) {
  return ctx.filled<T>({}, value);
}

/// The elements of `input` in another numeric type, copied only if the type differs. With it, a
/// kernel for float and double serves the narrower floats too.
template <class To, class From>
View<To> convert(Context& ctx, View<From> input) {
  if constexpr (std::is_same_v<To, From>) {
    return input;
  } else {
    if (!input.present()) return {};
    Tensor<To> result = ctx.allocate<To>(input.shape());
    ctx.parallel_for(input.size(), 0.1, [&](int64_t begin, int64_t end) {
      convert_run(input.data() + begin, result.data() + begin, end - begin);
    });
    return result;
  }
}

}  // namespace onnxconv

#endif
