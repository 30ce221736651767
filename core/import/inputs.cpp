// The main graph's inputs, as the file declares them and the options change them.
#include <fmt/ranges.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>

#include "core/error.hpp"
#include "core/identifiers.hpp"
#include "core/import/importer.hpp"
#include "core/import/node_order.hpp"
#include "core/import/state_pairs.hpp"
#include "core/import/types.hpp"
#include "core/ir/printer.hpp"
#include "core/suggestions.hpp"
#include "onnxconv/sdk/visit.hpp"

namespace onnxconv::core {
namespace {

template <class Number>
std::optional<Number> parse(const std::string& text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Exporters write "?", "None", "unk__12" or a formula for sizes that they know nothing about.
bool is_symbol_name(const std::string& name) {
  return is_identifier(name) && name != "None" && !name.starts_with("unk__");
}

// Gives inputs their dims, and remembers the symbols so far.
class InputShapes {
 public:
  InputShapes(Model& model, const Options& options) : model_(model), options_(options) {}

  void assign(Value& input, const onnx::TypeProto& declared) {
    std::vector<std::string> labels;
    for (const auto& dim : declared.tensor_type().shape().dim()) {
      labels.push_back(dim.dim_param());
    }
    if (const auto given = options_.shapes.find(input.name); given != options_.shapes.end()) {
      labels = given->second;
      apply_option(input, labels);
    }
    if (!input.type.is_tensor() || !input.type.shape) return;
    model_.dim_labels[&input] = labels;
    for (size_t axis = 0; axis < std::min(labels.size(), input.type.shape->size()); ++axis) {
      Dim& dim = (*input.type.shape)[axis];
      if (!dim.known()) dim = named(labels[axis], input, static_cast<int>(axis));
    }
    model_.name_unknown_dims(input);
  }

  void refuse_unknown_pins() const {
    for (const auto& [name, size] : options_.dims) {
      if (!labels_.contains(name)) {
        refuse("--dim names {}, but the inputs' dims are {}.{}", quote(name), labels_,
               suggest(name, labels_));
      }
    }
  }

 private:
  void apply_option(Value& input, const std::vector<std::string>& labels) const {
    std::vector<Dim> dims = input.type.shape.value_or(std::vector<Dim>(labels.size()));
    bool fits = dims.size() == labels.size();
    for (size_t axis = 0; fits && axis < dims.size(); ++axis) {
      const std::optional<int64_t> size = parse<int64_t>(labels[axis]);
      fits = !size || (*size >= 0 && (!dims[axis].known() || dims[axis].constant == *size));
      if (size) dims[axis] = Dim::of(*size);
    }
    if (!fits) {
      refuse("--shape gives input {} the dims [{}], but it is {}", quote(input.name),
             fmt::join(labels, ", "), print_type(model_.dims, input.type));
    }
    input.type.shape = dims;
  }

  Dim named(const std::string& label, Value& input, int axis) {
    if (!label.empty()) labels_.insert(label);
    if (const auto pin = options_.dims.find(label); pin != options_.dims.end()) {
      return Dim::of(pin->second);
    }
    if (!is_symbol_name(label)) return {};
    // An input that only one body reads is tied to those that every call reads, and to its kin.
    const auto reader = model_.only_reader.find(&input);
    const bool apart = reader != model_.only_reader.end() && !symbols_.contains({label, nullptr});
    Dim& symbol = symbols_[{label, apart ? reader->second : nullptr}];
    if (!symbol.known() || options_.untie_dims) {
      symbol = model_.dims.new_symbol(label, &input, axis);
      input.symbols.push_back(model_.dims.symbols(symbol).front());
    }
    return symbol;
  }

  Model& model_;
  const Options& options_;
  std::map<std::pair<std::string, const onnx::GraphProto*>, Dim> symbols_;
  std::set<std::string> labels_;
};

bool write_number(int32_t element, const std::string& given, std::byte* target) {
  const std::string text = given == "true" ? "1" : given == "false" ? "0" : given;
  bool valid = false;
  sdk::visit_number(static_cast<sdk::Element>(element), [&]<class T>(T) {
    if constexpr (std::is_constructible_v<T, Compute<T>> && !std::is_same_v<T, Float8E8M0>) {
      using Parsed = std::conditional_t<std::is_same_v<T, bool>, int, Compute<T>>;
      const std::optional<Parsed> number = parse<Parsed>(text);
      const auto stored = static_cast<T>(number.value_or(0));
      std::memcpy(target, &stored, sizeof(T));
      valid = number && (is_float<T> || static_cast<Parsed>(stored) == *number);
    }
  });
  return valid;
}

Value* fixed_input(Model& model, const std::string& name, Type type,
                   const std::vector<std::string>& elements) {
  const std::string declared = print_type(model.dims, type);
  if (!type.shape) type.shape.emplace(elements.size() == 1 ? 0 : 1);
  for (Dim& dim : *type.shape) {
    if (!dim.known()) dim = Dim::of(type.shape->size() == 1 ? std::ssize(elements) : 1);
  }
  if (!type.is_tensor() || type.count() != elements.size()) {
    refuse("--value gives input {} {} elements, but it is {}", quote(name), elements.size(),
           declared);
  }
  if (type.element == element::string) return model.new_strings(type, elements);
  const auto [value, bytes] = model.new_constant(type);
  for (size_t i = 0; i < elements.size(); ++i) {
    if (!write_number(type.element, elements[i], bytes + i * element_type(type.element).bytes())) {
      refuse("--value gives input {} the element {}, but it is {}", quote(name), quote(elements[i]),
             declared);
    }
  }
  value->name = name;
  return value;
}

Type declared_cut_type(const onnx::GraphProto& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.value_info(), name, &onnx::ValueInfoProto::name);
  if (found == graph.value_info().end()) {
    refuse("--from names {}, whose type can neither be inferred nor found in the file",
           quote(name));
  }
  return read_type(found->type());
}

bool has_default(const onnx::GraphProto& graph, const Scope& scope, const std::string& name) {
  const auto value = scope.values.find(name);
  return value != scope.values.end() && value->second->has_contents() &&
         std::ranges::count(graph.input(), name, &onnx::ValueInfoProto::name) > 0;
}

void check_as_inputs(const onnx::GraphProto& graph, const Options& options, const Scope& scope) {
  for (const std::string& name : options.as_inputs) {
    if (!has_default(graph, scope, name)) {
      refuse(
          "--as-input names {}, which is no input with a default: `onnxconv inspect` lists those",
          quote(name));
    }
    if (options.values.contains(name)) refuse("both --as-input and --value name {}", quote(name));
  }
}

}  // namespace

void Importer::import_inputs(const Options& options, const std::map<std::string, Type>& cut_types,
                             Scope& scope) {
  using Reason = DroppedInput::Reason;
  check_as_inputs(proto_->graph(), options, scope);
  const auto readers = only_readers(proto_->graph(), options.to);
  std::vector<std::pair<Value*, onnx::TypeProto>> added;
  const auto add_input = [&](const std::string& name, const Type& type,
                             const onnx::TypeProto& declared, int position) {
    check_supported(model_.dims, type, "input " + quote(name));
    if (const auto fixed = options.values.find(name); fixed != options.values.end()) {
      scope.values[name] = fixed_input(model_, name, type, fixed->second);
      dropped_inputs_.push_back({name, Reason::fixed, position, scope.values[name]});
      return;
    }
    Value* input = scope.values[name] = model_.new_value(name, &model_.main);
    input->type = type;
    if (readers.contains(name)) model_.only_reader[input] = readers.at(name);
    added.emplace_back(input, declared);
    model_.main.inputs.push_back(input);
    model_.input_positions.push_back(position);
  };

  std::set<std::string> names;
  int position = 0;
  for (const auto& input : proto_->graph().input()) {
    const std::string& name = input.name();
    const bool is_asked_for = std::ranges::count(options.as_inputs, name) > 0;
    const bool keeps_default = scope.values.contains(name) && !is_asked_for;
    const bool is_cut_point = std::ranges::count(options.from, name) > 0;
    const bool is_cut_off = !options.from.empty() && !is_cut_point && !is_asked_for;
    const int place = keeps_default ? -1 : position++;
    if (options.values.contains(name) || (!keeps_default && !is_cut_off)) {
      add_input(name, read_type(input.type()), input.type(), place);
      names.insert(name);
    } else if (!keeps_default) {
      dropped_inputs_.push_back({name, Reason::cut_off, place, nullptr});
    } else if (!is_cut_point) {
      dropped_inputs_.push_back({name, Reason::has_default, place, scope.values[name]});
    }
  }
  for (const std::string& name : options.from) {
    if (!names.insert(name).second) continue;
    const auto inferred = cut_types.find(name);
    add_input(
        name,
        inferred != cut_types.end() ? inferred->second : declared_cut_type(proto_->graph(), name),
        {}, -1);
  }
  for (const auto* option : {&options.shapes, &options.values}) {
    for (const auto& [name, given] : *option) {
      if (names.contains(name)) continue;
      if (has_default(proto_->graph(), scope, name)) {
        refuse("input {} has a default, which fixes its shape: add --as-input {}", quote(name),
               name);
      }
      refuse("there is no input {}: the inputs are {}.{}", quote(name), names,
             suggest(name, names));
    }
  }
  pair_state(model_, options.state, dropped_inputs_);
  InputShapes shapes(model_, options);
  // A dim that the state shares with another input is read from that one.
  std::ranges::stable_partition(
      added, [&](const auto& entry) { return !model_.state_outputs.contains(entry.first); });
  std::ranges::stable_partition(
      added, [&](const auto& entry) { return !model_.only_reader.contains(entry.first); });
  for (const auto& [input, declared] : added) {
    shapes.assign(*input, declared);
  }
  shapes.refuse_unknown_pins();
}

}  // namespace onnxconv::core
