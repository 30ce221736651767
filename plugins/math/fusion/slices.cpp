// A formula whose operands are all slices of one tensor's last axis needs no copies of them.
#include <algorithm>

#include "onnxconv/internal/slicing.hpp"
#include "onnxconv/runtime/broadcast.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "rewrites.hpp"

namespace fusion {
namespace {

struct OfSlices {
  static constexpr const char* name = "onnxconv::ElementwiseOfSlices";

  struct Config {
    Expression formula;
    Int64s starts;
    int64_t width;
  };

  static Config extract_config(const Node& node) {
    return {Expression::from_strings(node.get<std::vector<std::string>>("formula")),
            node.get<Int64s>("starts"), node.get<int64_t>("width")};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_rank(node.input(0), 1, onnxconv::max_rank);
    MaybeDims shape = node.input(0).shape();
    if (shape) shape->back() = config.width;
    node.set_output(0, Element::float32, shape);
  }

  static void emit(const Config& config, Emitter& code) {
    const size_t count = config.starts.size();
    include_kernel("elementwise_of_slices.hpp");
    const auto function = is_on_device(code) ? formula_shader : function_code;
    code.call(templated("elementwise_of_slices", count), function(config.formula, count),
              code.input(0), config.starts, Options("width", config.width));
  }
};

// Whether the node is all that keeps the Slice or the Split of a part.
bool is_only_reader(const Node& node, Value part) {
  const Values parts = part.producer().outputs();
  return std::all_of(parts.begin(), parts.end(), [&](Value each) {
    const std::vector<Node> users = each.users();
    return !each.is_graph_output() &&
           std::all_of(users.begin(), users.end(), [&](const Node& user) { return user == node; });
  });
}

void read_slices_in_place(Rewriter& node) {
  const std::optional<Columns> first = Columns::of(node.input(0));
  const std::optional<Expression> own = first ? Expression::of(node) : std::nullopt;
  // A single row's slices are views already.
  if (!own || first->whole.size() == first->whole.dim(-1)) return;
  if (node.inputs().size() > onnxconv::detail::max_operands) return;
  Int64s starts;
  for (const Value input : node.inputs()) {
    const std::optional<Columns> run = Columns::of(input);
    if (!run || run->whole != first->whole || run->width != first->width ||
        !is_only_reader(node, input)) {
      return;
    }
    starts.push_back(run->start);
  }
  node.replace(
      node.add(OfSlices::name, {first->whole},
               {{"formula", own->to_strings()}, {"starts", starts}, {"width", first->width}}));
}

}  // namespace

Entries slice_entries() {
  return {op<OfSlices>(OfSlices::name, since(1)), lowering("vulkan", OfSlices::name),
          rewrite("read_slices_in_place", stage::finish, any_op, read_slices_in_place)};
}

}  // namespace fusion
