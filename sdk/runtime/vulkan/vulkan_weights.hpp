// Loads a model's weights onto a device, and keeps on the host only those that are read there.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "onnxconv/runtime/vulkan_context.hpp"
#include "onnxconv/runtime/weights.hpp"

namespace onnxconv::vulkan {

/// What the members of the weights are made from.
struct WeightSource {
  Context& ctx;
  const WeightFile& file;
  /// By their offsets and sizes, so that tied weights are uploaded once.
  std::map<std::pair<size_t, int64_t>, AnyView> uploaded{};
  /// The bytes that wait in the host's memory.
  int64_t staged = 0;
};

/// What the loader does with a member, whose type it does not know.
struct WeightType {
  /// Makes it from the file, or makes an absent one.
  void (*place)(void* member, WeightSource* source, size_t offset, const Shape& shape);
  /// Frees it from the file, which is about to go.
  void (*keep)(void* member, Context& ctx);
  void (*destroy)(void* member);
};

template <class Member, bool IsKept>
inline constexpr WeightType weight_type{
    [](void* member, WeightSource* source, size_t offset, const Shape& shape) {
      onnxconv::weight_type<Member>.place(member, source ? &source->file : nullptr, offset, shape);
    },
    [](void* member, Context& ctx) {
      Member& view = *static_cast<Member*>(member);
      view = IsKept && view.present() ? Member(ctx.host().own(std::move(view))) : Member();
    },
    onnxconv::weight_type<Member>.destroy};

template <class T, bool IsKept>
inline constexpr WeightType weight_type<View<T>, IsKept>{
    [](void* member, WeightSource* source, size_t offset, const Shape& shape) {
      View<T> view;
      if (source != nullptr) {
        const int64_t bytes = checked_size(shape) * int64_t{sizeof(T)};
        AnyView& copy = source->uploaded[{offset, bytes}];
        if (!copy.present()) copy = source->ctx.upload_later(source->file.tensor<T>(offset, shape));
        source->staged += bytes;
        view = Context::reinterpret<T>(copy, shape);
      }
      new (member) View<T>(std::move(view));
    },
    [](void*, Context&) {}, [](void* member) { std::destroy_at(static_cast<View<T>*>(member)); }};

/// As onnxconv::WeightRow.
struct WeightRow {
  size_t member;
  const WeightType* type;
  size_t offset;
  StoredShape shape;
  Stored stored = Stored::plainly;
};

/// The first two fields of a row. A source is needed only while the model loads.
#define ONNXCONV_DEVICE_ROW(member, is_kept) \
  offsetof(Weights, member),                 \
      &onnxconv::vulkan::weight_type<decltype(std::declval<Weights>().member), is_kept>
#define ONNXCONV_DEVICE_WEIGHT(member) ONNXCONV_DEVICE_ROW(member, true)
#define ONNXCONV_DEVICE_SOURCE(member) ONNXCONV_DEVICE_ROW(member, false)

/// As onnxconv::WeightLayout.
struct WeightLayout {
  WeightFile::Signature signature;
  size_t size;
  std::span<const WeightRow> rows;
  void (*derive)(Context& ctx, void* weights);
};

/// Makes a model's struct of weights, which needs the file no longer. The layout must outlive it.
std::shared_ptr<const void> load_weights(const Device& device, const WeightFile& file,
                                         const WeightLayout& layout);

}  // namespace onnxconv::vulkan
