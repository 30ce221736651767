// A language model often uses its table of embeddings again as the weights of its last layer. The
// Gather then reads the layer's packed weights, so that the file holds the table once.
#include <algorithm>
#include <set>

#include "linear.hpp"
#include "onnxconv/internal/packing.hpp"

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
    node.set_output(0, Element::float32, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("gather_packed.hpp");
    code.call("gather_packed", code.input(0), code.input(1), Options("rows", config.rows));
  }
};

// Exporters often write a transposed copy of the table, so only the elements tell.
bool holds_table(const Node& layer, Value table) {
  const Node pack = layer.input(1).producer();
  if (!layer.is(linear_op) || !pack.is(pack_op) || pack.input(1)) return false;
  const int64_t rows = layer.get<int64_t>("outputs");
  const int64_t length = layer.get<int64_t>("inputs");
  if (table.dim(0) != rows || table.dim(1) != length) return false;
  const uint32_t* plain = table.data<uint32_t>().data();
  const uint32_t* weights = pack.input(0).data<uint32_t>().data();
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

// The first layer that depends on `start` and holds the table.
Node layer_after(const Node& start, Value table) {
  std::set<oc_node*> seen;
  for (std::vector<Node> pending{start}; !pending.empty();) {
    const Node node = pending.back();
    pending.pop_back();
    if (holds_table(node, table)) return node;
    for (const Value output : node.outputs()) {
      for (const Node& user : output.users()) {
        if (user && seen.insert(user.handle()).second) pending.push_back(user);
      }
    }
  }
  return {};
}

void share_table(Rewriter& gather) {
  // A smaller table is not worth a search of the graph.
  constexpr int64_t smallest = 1 << 16;
  const Value table = gather.input(0);
  if (!table.is_constant() || table.element() != Element::float32 || table.rank() != 2 ||
      table.size().constant() < smallest ||
      normalize_axis(gather.get<int64_t>("axis", 0), 2) != 0) {
    return;
  }
  const Node layer = layer_after(gather, table);
  if (!layer) return;
  gather.replace(gather.add(gather_op, {layer.input(1), gather.input(1)},
                            {{"rows", layer.get<int64_t>("outputs")}}));
}

}  // namespace

Entries tied_table_entries() {
  return {op<GatherPacked>(gather_op, since(1)),
          rewrite("share_table", stage::pack, "Gather", share_table)};
}
