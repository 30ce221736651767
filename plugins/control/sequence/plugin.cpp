// The sequence ops, but for ConcatFromSequence, which is beside Concat. SequenceMap needs none of
// its own: its function body is a Loop over them.
#include "onnxconv/plugin.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/internal/sequences.hpp"

using namespace onnxconv::sdk;

namespace {

Type sequence_of(const Type& tensor) { return {tensor.element, tensor.shape, Container::sequence}; }

struct SequenceEmpty {
  struct Config {
    Element element;
  };

  static Config extract_config(const Node& node) {
    return {node.get<Element>("dtype", Element::float32)};
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, sequence_of({config.element}));
  }

  static void emit(const Config&, Emitter& code) {
    code.define(code.output(), call(code.output().type()));
  }
};

struct SequenceConstruct : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    Type type = node.input(0).type();
    for (const Value tensor : node.inputs()) {
      type = common_type(type, tensor.type());
    }
    node.set_output(0, sequence_of(type));
  }

  static void emit(const Config&, Emitter& code) {
    code.define(code.output(), Code(code.output().type()) + code.inputs());
  }
};

struct SequenceInsert : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_single(node.input(2), "the position");
    const Type added = sequence_of(node.input(1).type());
    const Type joint = common_type(node.input(0).type(), added);
    node.set_output(0, known_length(node.input(0)) == 0 ? added : joint);
  }

  static void emit(const Config&, Emitter& code) {
    const Value position = code.input(2);
    code.define(code.output(), call(position ? "sequence_insert" : "sequence_append", code.input(0),
                                    code.input(1), position ? int_item(position) : Code()));
  }
};

struct SequenceErase : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_single(node.input(1), "the position");
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config&, Emitter& code) {
    const Value position = code.input(1);
    code.define(code.output(),
                call("sequence_erase", code.input(0), position ? int_item(position) : Code()));
  }
};

struct SequenceAt : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_single(node.input(1), "the position");
    node.set_output(0, node.input(0).element(), node.input(0).shape());
  }

  static void fold(const Config&, Folding& node) {
    const std::optional<Values> tensors = known_tensors(node.input(0));
    const std::optional<int64_t> position = known_item(node.input(1)).constant();
    if (!tensors || !position) return;
    const int64_t index = *position < 0 ? *position + std::ssize(*tensors) : *position;
    if (index >= 0 && index < std::ssize(*tensors)) node.set_output(0, (*tensors)[index]);
  }

  static void emit(const Config&, Emitter& code) {
    code.define(code.output(), call("sequence_at", peek(code.input(0)), int_item(code.input(1))));
  }
};

struct SequenceLength : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::int64, Dims());
  }

  static void fold(const Config&, Folding& node) {
    node.set_output(0, Dims{known_length(node.input(0))});
  }

  static void emit(const Config&, Emitter& code) {
    code.call("sequence_length", peek(code.input(0)));
  }
};

struct SplitToSequence {
  struct Config {
    int64_t axis;
    bool keepdims;
  };

  static Config extract_config(const Node& node) {
    const bool keepdims = node.get<bool>("keepdims", true);
    return {node.get<int64_t>("axis", 0), keepdims || node.input(1)};
  }

  // The length that all the parts share.
  static Dim part_length(Dim total, Value split) {
    if (!split) return 1;
    const MaybeDims lengths = split.contents();
    if (!lengths || lengths->empty()) return {};
    const Dim first = lengths->front();
    if (split.rank() == 0) {
      require(less(first, 1) != 1, "the split is ", first, ", but must be positive");
      return floor_div(total, first) * first == total ? first : Dim();
    }
    return std::count(lengths->begin(), lengths->end(), first) == std::ssize(*lengths) ? first
                                                                                       : Dim();
  }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(1), 0, 1);
    MaybeDims shape = node.input(0).shape();
    if (shape) {
      const size_t axis = normalize_axis(config.axis, shape->size());
      (*shape)[axis] = part_length((*shape)[axis], node.input(1));
      if (!config.keepdims) shape = without_axis(shape, config.axis);
    }
    node.set_output(0, sequence_of({node.input(0).element(), shape}));
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("split_to_sequence.hpp");
    const Value split = code.input(1);
    const bool uniform = split.rank() == 0;
    Options options = Options().add("axis", config.axis, 0);
    if (uniform) options.add("length", int_item(split), 1);
    options.add("keepdims", config.keepdims, true);
    code.call("split_to_sequence", code.input(0), split && !uniform ? split : Code(), options);
  }
};

}  // namespace

ONNXCONV_PLUGIN("sequence", op<SequenceEmpty>("SequenceEmpty", since(11)),
                op<SequenceConstruct>("SequenceConstruct", since(11), trait::moves_data),
                op<SequenceInsert>("SequenceInsert", since(11), trait::moves_data),
                op<SequenceErase>("SequenceErase", since(11), trait::moves_data),
                op<SequenceAt>("SequenceAt", since(11), trait::moves_data),
                op<SequenceLength>("SequenceLength", since(11)),
                op<SplitToSequence>("SplitToSequence", since(11), trait::moves_data));
