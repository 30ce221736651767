// TopK and Unique.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/scalars.hpp"

using namespace onnxconv::sdk;

namespace {

/// The private op with `LastWins` takes the later of equal elements first.
template <bool LastWins>
struct TopK {
  struct Config {
    Value k;
    int64_t axis;
    bool largest;
  };

  static Config extract_config(const Node& node) {
    // Unsorted results may come in any order, the sorted one included.
    node.ignore("sorted");
    return {node.attribute_or_input("k", 1, 10), node.get<int64_t>("axis", -1),
            node.get<bool>("largest", true)};
  }

  static void infer_types(const Config& config, Inference& node) {
    require(config.k && !differ(config.k.size(), 1), "k must be one number");
    MaybeDims shape = node.input(0).shape();
    if (shape) {
      const Dim k = known_item(config.k);
      Dim& size = (*shape)[normalize_axis(config.axis, shape->size())];
      require(less(k, 0) != 1 && less(size, k) != 1, "cannot take the top ", k, " of ", size);
      size = k;
    }
    node.set_output(0, node.input(0).element(), shape);
    node.set_output(1, Element::int64, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    Options options("k",
                    known_item(config.k).known() ? Code(known_item(config.k)) : item(config.k));
    options.add("axis", config.axis, -1).add("largest", config.largest, true);
    options.add("last_wins", LastWins, false);
    include_kernel("top_k.hpp");
    code.call_tuple(2, "top_k", code.input(0), options);
  }
};

struct Unique {
  struct Config {
    std::optional<int64_t> axis;
    bool sorted;
  };

  static Config extract_config(const Node& node) {
    return {node.find<int64_t>("axis"), node.get<bool>("sorted", true)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value x = node.input(0);
    MaybeDims shape = config.axis ? x.shape() : Dims{x.size()};
    Dim slices;
    if (shape) std::swap(slices, (*shape)[normalize_axis(config.axis.value_or(0), shape->size())]);
    node.set_output(0, x.element(), shape);
    node.set_output(1, Element::int64, Dims(1));
    node.set_output(2, Element::int64, Dims{slices});
    node.set_output(3, Element::int64, Dims(1));
  }

  static void emit(const Config& config, Emitter& code) {
    Options options;
    if (config.axis) options.add("axis", *config.axis);
    options.add("sorted", config.sorted, true);
    include_kernel("unique.hpp");
    code.call_tuple(4, "unique", code.input(0), options);
  }
};

}  // namespace

ONNXCONV_PLUGIN("sorting", op<TopK<false>>("TopK", since(1), trait::discontinuous),
                op<TopK<true>>("onnxconv::TopKLastWins", since(1), trait::discontinuous),
                op<Unique>("Unique", since(11), trait::discontinuous));
