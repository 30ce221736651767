// The Gather of a tied table reads the layer's packed weights, so that the file holds it once.
#include "onnxconv/internal/tied_table.hpp"

#include <algorithm>

#include "linear.hpp"
#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packing.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr const char* gather_op = "onnxconv::GatherPacked";

struct GatherPacked {
  struct Config {
    int64_t rows;
  };

  static Config extract_config(const Node& node) { return {node.get<int64_t>("rows")}; }

  static void infer_types(const Config&, Inference& node) {
    MaybeDims shape = node.input(1).shape();
    if (shape) shape->push_back(node.input(0).dim(1));
    node.set_output(0, node.input(0).element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("gather_packed.hpp");
    code.call("gather_packed", code.input(0), code.input(1), Options("rows", config.rows));
  }
};

// Exporters often write a transposed copy of the table, so only the elements tell.
template <class Bits>
bool holds_table(const Node& layer, Value table) {
  const Node pack = layer.input(1).producer();
  if (!(layer.is(linear_op) || layer.is(half_linear_op)) || !pack.is(pack_op) || pack.input(1) ||
      pack.input(0).element() != table.element()) {
    return false;
  }
  const int64_t rows = layer.get<int64_t>("outputs");
  const int64_t length = layer.get<int64_t>("inputs");
  if (table.dim(0) != rows || table.dim(1) != length) return false;
  const Bits* plain = table.data<Bits>().data();
  const Bits* weights = pack.input(0).data<Bits>().data();
  if (layer.get<bool>("transposed")) return std::equal(plain, plain + rows * length, weights);
  // Bands of rows, so that each line of the cache is read once.
  for (int64_t band = 0; band < rows; band += 16) {
    for (int64_t k = 0; k < length; ++k) {
      for (int64_t row = band; row < std::min(band + 16, rows); ++row) {
        if (weights[k * rows + row] != plain[row * length + k]) return false;
      }
    }
  }
  return true;
}

void share_table(Rewriter& gather) {
  const Value table = gather.input(0);
  if (table.rank() != 2 || normalize_axis(gather.get<int64_t>("axis", 0), 2) != 0 ||
      (table.element() != Element::float32 && !is_half(table))) {
    return;
  }
  const auto holds = is_half(table) ? holds_table<uint16_t> : holds_table<uint32_t>;
  const Node layer = tied_layer(gather, [&](const Node& node) { return holds(node, table); });
  if (!layer) return;
  gather.replace(gather.add(gather_op, {layer.input(1), gather.input(1)},
                            {{"rows", layer.get<int64_t>("outputs")}}));
}

}  // namespace

Entries tied_table_entries() {
  return {op<GatherPacked>(gather_op, since(1)), lowering("vulkan", gather_op),
          rewrite("share_table", stage::pack, "Gather", share_table)};
}
