#include "onnxconv/runtime/vulkan_weights.hpp"

#include <vector>

namespace onnxconv::vulkan {
namespace {

struct UploadedWeights {
  explicit UploadedWeights(size_t size) : bytes(size) {}
  UploadedWeights(const UploadedWeights&) = delete;
  UploadedWeights& operator=(const UploadedWeights&) = delete;
  ~UploadedWeights() {
    for (const WeightRow& row : rows) {
      row.type->destroy(&bytes[row.member]);
    }
  }

  std::vector<std::byte> bytes;
  /// Those that have been made.
  std::span<const WeightRow> rows;
};

void place_member(const WeightRow& row, WeightSource& source, void* member) {
  Shape shape;
  shape.append(row.shape.dims.data(), row.shape.dims.data() + row.shape.rank);
  size_t offset = row.offset;
  if (row.stored == Stored::as_table) {
    const onnxconv::View<int64_t> head = source.file.tensor<int64_t>(offset, {2});
    shape = to_ints(source.file.tensor<int64_t>(offset + 2 * sizeof(int64_t), {head[1]}));
    offset = static_cast<size_t>(head[0]);
  }
  row.type->place(member, row.stored == Stored::nowhere ? nullptr : &source, offset, shape);
}

}  // namespace

ONNXCONV_SHARED std::shared_ptr<const void> load_weights(const Device& device,
                                                         const WeightFile& file,
                                                         const WeightLayout& layout) {
  constexpr int64_t most_staged = 32 << 20;
  const auto weights = std::make_shared<UploadedWeights>(layout.size);
  Context ctx(device);
  WeightSource source{ctx, file};
  for (const WeightRow& row : layout.rows) {
    place_member(row, source, &weights->bytes[row.member]);
    weights->rows = layout.rows.first(weights->rows.size() + 1);
    if (source.staged < most_staged) continue;
    ctx.finish();
    source.staged = 0;
  }
  if (layout.derive != nullptr) layout.derive(ctx, weights->bytes.data());
  ctx.finish();
  for (const WeightRow& row : layout.rows) {
    row.type->keep(&weights->bytes[row.member], ctx);
  }
  return {weights, weights->bytes.data()};
}

}  // namespace onnxconv::vulkan
