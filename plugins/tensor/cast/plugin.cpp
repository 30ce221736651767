#include <algorithm>
#include <array>

#include "onnxconv/internal/visit.hpp"
#include "onnxconv/kernels/cast.hpp"
#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;
using onnxconv::CastOptions;

namespace {

// A constant with more elements than this stays in its narrower type.
constexpr int64_t max_widened = 4096;

constexpr std::array<const char*, 3> round_modes{"up", "down", "nearest"};

int bit_width(Element element) {
  using enum Element;
  if (element == int2 || element == uint2) return 2;
  if (element == int4 || element == uint4 || element == float4e2m1) return 4;
  return 8 * static_cast<int>(element_size(element));
}

// Opset 1 names the type, in the order of its number.
Element target_type(const Node& node) {
  if (node.is("CastLike")) return node.input(1).element();
  if (node.opset() >= 6) return to_element(node.get<int64_t>("to"));
  constexpr std::array<std::string_view, 13> names{
      "FLOAT",  "UINT8", "INT8",    "UINT16", "INT16",  "INT32", "INT64",
      "STRING", "BOOL",  "FLOAT16", "DOUBLE", "UINT32", "UINT64"};
  const auto name = node.get<std::string>("to");
  const auto* found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "the attribute to is ", name, ", which names no element type");
  return to_element(found - names.begin() + 1);
}

template <class From>
Value converted(const std::vector<From>& numbers, Element to, CastOptions options, Value like) {
  const NewConstant<std::byte> result = new_constant(to, *constants(like.shape()), like);
  visit_number(to, [&]<class To>(To) {
    std::transform(numbers.begin(), numbers.end(), reinterpret_cast<To*>(result.data.data()),
                   [&](From number) { return onnxconv::cast_number<To>(number, options); });
  });
  return result.value;
}

// Every number passes unchanged through one of three wide types.
Value cast_constant(Value input, Element to, CastOptions options) {
  if (is_float(input.element())) return converted(*input.numbers(), to, options, input);
  const Int64s numbers = *input.ints();
  if (input.element() != Element::uint64) return converted(numbers, to, options, input);
  return converted(std::vector<uint64_t>(numbers.begin(), numbers.end()), to, options, input);
}

// Folding::set_output does the rounding or the wrapping.
Dim cast_dim(Dim dim, Element to) {
  if (to == Element::boolean) return 1 - equal(dim, 0);
  return is_float(to) ? dim : truncate(dim);
}

struct Cast {
  struct Config {
    Element to;
    CastOptions options;
  };

  static Config extract_config(const Node& node) {
    const std::string mode = node.choice("round_mode", {"up", "down", "nearest"});
    const auto index =
        std::find(round_modes.begin(), round_modes.end(), mode) - round_modes.begin();
    return {target_type(node),
            {node.get<bool>("saturate", true), static_cast<onnxconv::PowerRounding>(index)}};
  }

  static uint64_t traits(const Config& config, [[maybe_unused]] const Node& node) {
    return is_float(config.to) ? trait::elementwise : trait::elementwise | trait::discontinuous;
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, config.to, node.input(0).shape());
  }

  static void fold(const Config& config, Folding& node) {
    const Value input = node.input(0);
    if (input.element() == config.to) return node.set_output(0, input);
    if (input.element() == Element::string || config.to == Element::string) return;
    if (input.is_constant()) {
      const bool widens = bit_width(config.to) > bit_width(input.element());
      if (widens && input.size().constant() > max_widened) return;
      node.set_output(0, cast_constant(input, config.to, config.options));
    } else if (MaybeDims contents = input.contents()) {
      for (Dim& dim : *contents) {
        dim = cast_dim(dim, config.to);
      }
      node.set_output(0, *contents);
    }
  }

  static void emit(const Config& config, Emitter& code) {
    const Value input = code.input(0);
    const bool parses = input.element() == Element::string;
    include_kernel(parses || config.to == Element::string ? "cast_strings.hpp" : "cast.hpp");
    if (config.to == Element::string) return code.call("format_numbers", input);
    const Code mode = round_modes.at(static_cast<size_t>(config.options.round_mode));
    code.call(templated(parses ? "parse_numbers" : "cast", config.to), input,
              Options()
                  .add("saturate", config.options.saturate, true)
                  .add("round_mode", "PowerRounding::" + mode, "PowerRounding::up"));
  }
};

struct BitCast {
  struct Config {
    Element to;
  };

  static Config extract_config(const Node& node) { return {target_type(node)}; }

  static void infer_types(const Config& config, Inference& node) {
    const Element from = node.input(0).element();
    require(config.to != Element::string && bit_width(from) == bit_width(config.to),
            "cannot read the bits of ", from, " as ", config.to, ": the widths must be equal");
    node.set_output(0, config.to, node.input(0).shape());
  }

  static void fold(const Config& config, Folding& node) {
    if (node.input(0).element() == config.to) node.set_output(0, node.input(0));
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("bit_cast.hpp");
    code.call(templated("bit_cast", config.to), code.input(0));
  }
};

// The second input only lends its type, and need not be computed.
void drop_type_operand(Rewriter& node) {
  const Cast::Config config = Cast::extract_config(node);
  const std::string mode = round_modes.at(static_cast<size_t>(config.options.round_mode));
  node.replace(node.add("Cast", {node.input(0)},
                        {{"to", static_cast<int64_t>(config.to)},
                         {"saturate", static_cast<int64_t>(config.options.saturate)},
                         {"round_mode", mode}}));
}

// Whether casting to `through` and back gives every value of `from` again.
bool survives(Element from, Element through) {
  using enum Element;
  if (through == float32 || through == float64) {
    return from == boolean || (bit_width(from) >= 16 && bit_width(from) < bit_width(through));
  }
  const bool whole = from == boolean || is_integer(from);
  return whole && is_integer(through) && bit_width(from) <= bit_width(through);
}

void cancel_round_trip(Rewriter& node) {
  const Node first = node.input(0).producer();
  const Element element = node.output().element();
  if (!first.is("Cast") || first.input(0).element() != element || element == Element::string)
    return;
  if (survives(element, first.output().element())) node.replace(first.input(0));
}

}  // namespace

ONNXCONV_PLUGIN("cast", op<Cast>("Cast", since(1)), op<Cast>("CastLike", since(15)),
                op<BitCast>("BitCast", since(26), trait::discontinuous),
                rewrite("drop_type_operand", stage::tidy, "CastLike", drop_type_operand),
                rewrite("cancel_round_trip", stage::tidy, "Cast", cancel_round_trip));
