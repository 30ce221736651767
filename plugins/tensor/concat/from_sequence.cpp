// ConcatFromSequence, whose kernel calls Concat's.
#include "entries.hpp"
#include "onnxconv/internal/sequences.hpp"

using namespace onnxconv::sdk;

namespace {

struct ConcatFromSequence {
  struct Config {
    int64_t axis;
    bool new_axis;
  };

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("axis"), node.get<bool>("new_axis", false)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value parts = node.input(0);
    MaybeDims shape = parts.shape();
    if (config.new_axis) {
      shape = insert_axis(shape, config.axis, known_length(parts));
    } else if (shape) {
      Dim& length = (*shape)[normalize_axis(config.axis, shape->size())];
      length = length * known_length(parts);
    }
    node.set_output(0, parts.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("concat_from_sequence.hpp");
    code.call("concat_from_sequence", code.input(0),
              Options("axis", config.axis).add("new_axis", config.new_axis, false));
  }
};

}  // namespace

Entries from_sequence_entries() {
  return op<ConcatFromSequence>("ConcatFromSequence", since(11), trait::moves_data);
}
