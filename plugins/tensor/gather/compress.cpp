// Compress, whose kernel calls Gather's.
#include "entries.hpp"

using namespace onnxconv::sdk;

namespace {

struct Compress {
  struct Config {
    std::optional<int64_t> axis;
  };

  static Config extract_config(const Node& node) { return {node.find<int64_t>("axis")}; }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(1), 1, 1);
    MaybeDims shape = config.axis ? node.input(0).shape() : Dims(1);
    if (shape) (*shape)[normalize_axis(config.axis.value_or(0), shape->size())] = Dim();
    node.set_output(0, node.input(0).element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("compress.hpp");
    code.call("compress", code.input(0), code.input(1),
              config.axis ? Options("axis", *config.axis) : Options());
  }
};

}  // namespace

Entries compress_entries() { return op<Compress>("Compress", since(9), trait::moves_data); }
