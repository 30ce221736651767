#include "onnxconv/runtime/vulkan_context.hpp"

#include "onnxconv/runtime/vulkan_recorder.hpp"

namespace onnxconv::vulkan {
namespace {

// Shaders count elements in an int, and run past the end by up to a workgroup's share.
int64_t size_for_shaders(const Shape& shape) {
  const int64_t size = checked_size(shape);
  if (size > INT32_MAX - (1 << 20))
    fail("a tensor of the shape ", shape, " is too large for Vulkan");
  return size;
}

}  // namespace

ONNXCONV_SHARED Context::Context(Device device)
    : device_(std::move(device)), host_(&own_host_.emplace()), recorder_(device_.new_recorder()) {}

ONNXCONV_SHARED Context::Context(Device device, onnxconv::Context& host)
    : device_(std::move(device)), host_(&host), recorder_(device_.new_recorder()) {}

ONNXCONV_SHARED Context::Context(Device device, onnxconv::Context& host,
                                 std::shared_ptr<Recorder> recorder)
    : device_(std::move(device)), host_(&host), recorder_(std::move(recorder)) {}

ONNXCONV_SHARED Context::~Context() { abandon(); }

ONNXCONV_SHARED void Context::begin_call() { recorder_->stopwatch().restart(); }
ONNXCONV_SHARED void Context::finish() { recorder_->finish(); }
ONNXCONV_SHARED void Context::abandon() noexcept { recorder_->abandon(); }

ONNXCONV_SHARED void Context::end_call() noexcept {
  abandon();
  recorder_->count_call();
}

ONNXCONV_SHARED void Context::trim() { recorder_->trim(); }

ONNXCONV_SHARED AnyView Context::allocate(const Shape& shape, int width, int64_t spare_bytes) {
  const int64_t bytes = size_for_shaders(shape) * width;
  if (bytes == 0) return {nullptr, shape, width};
  return {std::make_shared<detail::Block>(recorder_->allocate(bytes + spare_bytes)), shape, width};
}

ONNXCONV_SHARED AnyView Context::grow(const AnyView& input, const Shape& shape, int width) {
  const int64_t bytes = size_for_shaders(shape) * width;
  if (!input.is_unique() || bytes > input.room()) {
    // A caller that keeps its input will not hand this one back.
    return allocate(shape, width, input.is_unique() ? bytes / 8 : 0);
  }
  AnyView result(input.block_, shape, width);
  result.offset_ = input.offset_;
  return result;
}

ONNXCONV_SHARED AnyView Context::borrow(const BufferRange& range, const Shape& shape,
                                        int width) const {
  const int64_t bytes = size_for_shaders(shape) * width;
  if (bytes == 0) return {nullptr, shape, width};
  if (range.buffer == 0) fail("a borrowed tensor needs a buffer");
  if (range.offset < 0 || range.offset % alignment != 0) {
    fail("a borrowed tensor must start at a multiple of 256 bytes, not at ", range.offset);
  }
  if (range.bytes < bytes) fail(range.bytes, " bytes do not fill the shape ", shape);
  const detail::Block block{.range = range, .driver = recorder_->driver()};
  return {std::make_shared<detail::Block>(block), shape, width};
}

ONNXCONV_SHARED AnyView Context::reinterpret(AnyView view, const Shape& shape, int width) {
  const int64_t size = size_for_shaders(shape);
  if (size * width != view.bytes()) fail(view.bytes(), " bytes are no tensor of the shape ", shape);
  view.shape_ = shape;
  view.size_ = size;
  view.width_ = width;
  return view;
}

ONNXCONV_SHARED void Context::clear(const AnyView& tensor) {
  if (tensor.size() > 0) recorder_->clear(tensor);
}

ONNXCONV_SHARED void Context::copy(const AnyView& from, int64_t from_offset, const AnyView& to,
                                   int64_t to_offset, int64_t count) {
  if (count == 0) return;
  if (from.width() != to.width() || std::min({from_offset, to_offset, count}) < 0 ||
      from_offset + count > from.size() || to_offset + count > to.size()) {
    fail("cannot copy ", count, " elements from ", from.shape(), " to ", to.shape());
  }
  const int width = from.width();
  recorder_->copy(from, from_offset * width, to, to_offset * width, count * width);
}

ONNXCONV_SHARED void Context::write(const void* data, const AnyView& tensor) {
  if (tensor.size() > 0) recorder_->write(data, tensor);
}

ONNXCONV_SHARED void Context::read(const AnyView& tensor, void* data, Buffer share) {
  if (tensor.size() > 0) recorder_->read(tensor, data, std::move(share));
}

ONNXCONV_SHARED void Context::dispatch(const Dispatch& work, const void* parameters, size_t size) {
  if (work.groups > 0) recorder_->dispatch(work, parameters, size);
}

ONNXCONV_SHARED AnyView Context::index_check(int64_t size) {
  return {std::make_shared<detail::Block>(recorder_->index_check(size)), {}, sizeof(int64_t)};
}

ONNXCONV_SHARED void Context::mark(std::function<void(double)> report) {
  recorder_->stopwatch().mark(std::move(report));
}

}  // namespace onnxconv::vulkan
