// LSTM, GRU and RNN.
#include "onnxconv/plugin.hpp"

#include <limits>

#include "activations.hpp"
#include "onnxconv/internal/packing.hpp"
#include "onnxconv/internal/precision.hpp"

namespace {

using namespace onnxconv::sdk;

struct Cell {
  const char* kernel;
  int64_t gates;
  size_t results;
  std::vector<std::string> activations;
};

Cell cell_of(const Node& node) {
  if (node.is("LSTM")) return {"lstm", 4, 3, {"Sigmoid", "Tanh", "Tanh"}};
  if (node.is("GRU")) return {"gru", 3, 2, {"Sigmoid", "Tanh"}};
  return {"rnn", 1, 2, {"Tanh"}};
}

enum Input : uint8_t {
  sequence,
  weights,
  recurrence,
  bias,
  lengths,
  initial_hidden,
  initial_cell,
  peepholes
};

void require_dims(Value value, const Dims& expected) {
  const auto rank = static_cast<int>(expected.size());
  require_rank(value, rank, rank);
  for (int axis = 0; axis < rank; ++axis) {
    require(!differ(value.dim(axis), expected[axis]), "the input ", value.name(), " is ",
            value.type(), ", but must have the shape ", expected);
  }
}

struct Recurrent {
  struct Config {
    Cell cell;
    std::string direction;
    int64_t directions;
    std::optional<int64_t> hidden_size;
    bool batch_first;
    Activations activations;
    std::optional<float> clip;
    bool input_forget;
    bool linear_before_reset;
    bool packed;
  };

  static Config extract_config(const Node& node) {
    node.ignore("output_sequence");
    const Cell cell = cell_of(node);
    const std::string direction = node.choice("direction", {"forward", "reverse", "bidirectional"});
    const int64_t directions = direction == "bidirectional" ? 2 : 1;
    const auto layout = node.get<int64_t>("layout", 0);
    require(layout == 0 || layout == 1, "layout is ", layout, ", but must be 0 or 1");
    const std::optional<float> clip = node.find<float>("clip");
    require(clip.value_or(0) >= 0, "clip is ", clip.value_or(0), ", but must not be negative");
    return {.cell = cell,
            .direction = direction,
            .directions = directions,
            .hidden_size = node.find<int64_t>("hidden_size"),
            .batch_first = layout == 1,
            .activations = read_activations(node, cell.activations, directions),
            .clip = clip,
            .input_forget = node.is("LSTM") && node.get<bool>("input_forget", false),
            .linear_before_reset = node.is("GRU") && node.get<bool>("linear_before_reset", false),
            .packed = is_packed(node)};
  }

  static Dim units_in_weights(const Config& config, const Node& node) {
    return node.input(recurrence).dim(config.packed ? 3 : 2);
  }

  static Dim hidden_size(const Config& config, const Node& node) {
    if (config.hidden_size) return *config.hidden_size;
    return units_in_weights(config, node);
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value input = node.input(sequence);
    require_rank(input, 3, 3);
    require_rank(node.input(recurrence), 3, config.packed ? 5 : 3);
    const Dim steps = input.dim(config.batch_first ? 1 : 0);
    const Dim batch = input.dim(config.batch_first ? 0 : 1);
    const Dim directions = config.directions;
    const Dim hidden = hidden_size(config, node);
    const Dim width = hidden * config.cell.gates;
    const Dims state =
        config.batch_first ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
    if (!config.packed) {
      require_dims(node.input(weights), {directions, width, input.dim(2)});
      require_dims(node.input(recurrence), {directions, width, hidden});
    }
    require_dims(node.input(bias), {directions, width * 2});
    require_dims(node.input(lengths), {batch});
    require_dims(node.input(initial_hidden), state);
    require_dims(node.input(initial_cell), state);
    require_dims(node.input(peepholes), {directions, hidden * 3});
    node.set_output(0, input.element(),
                    config.batch_first ? Dims{batch, steps, directions, hidden}
                                       : Dims{steps, directions, batch, hidden});
    node.set_output(1, input.element(), state);
    node.set_output(2, input.element(), state);
  }

  static void emit(const Config& config, Emitter& code) {
    const Element element = compute_element(code.input(sequence).element());
    const auto operand = [&](Input index) { return converted(code.input(index), element); };
    const bool unproven =
        config.hidden_size && units_in_weights(config, code) != *config.hidden_size;
    Options options;
    options.add("direction", Code::raw("Direction::" + config.direction), "Direction::forward")
        .add("hidden_size", unproven ? Code(*config.hidden_size) : Code())
        .add("batch_first", config.batch_first, false)
        .add("lengths", code.input(lengths))
        .add("hidden", operand(initial_hidden))
        .add("cell", operand(initial_cell))
        .add("activations", activations_code(config.activations))
        .add("clip", config.clip ? Code(*config.clip) : Code())
        .add("peepholes", operand(peepholes))
        .add("input_forget", config.input_forget, false)
        .add("linear_before_reset", config.linear_before_reset, false);
    Values outputs = code.outputs();
    outputs.resize(config.cell.results);
    const Code results = call(config.cell.kernel, "ctx", operand(sequence), operand(weights),
                              operand(recurrence), operand(bias), options);
    define_converted(code, outputs, results, element);
  }

  static Dim flops(const Config& config, const Node& node) {
    const Value input = node.input(sequence);
    const Dim hidden = hidden_size(config, node);
    return input.dim(0) * input.dim(1) * (input.dim(2) + hidden) * hidden *
           (2 * config.directions * config.cell.gates);
  }
};

// The kernel packs what this leaves.
void pack(Rewriter& node) {
  if (!constants(node.input(weights).shape()) || !constants(node.input(recurrence).shape())) return;
  const onnxconv::Packing gates{.layout = onnxconv::Packing::gates, .groups = cell_of(node).gates};
  // The padding would hide a wrong number of rows from the kernel.
  const Dim rows = node.input(recurrence).dim(2) * gates.groups;
  if (node.input(weights).dim(1) != rows || node.input(recurrence).dim(1) != rows) return;
  pack_inputs(node, {{gates, weights}, {gates, recurrence}});
}

Entries layer(const char* name) {
  return {op<Recurrent>(name, since(1)), rewrite("pack_recurrent", stage::pack, name, pack)};
}

}  // namespace

ONNXCONV_PLUGIN("recurrent", layer("LSTM"), layer("GRU"), layer("RNN"));
