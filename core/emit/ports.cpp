#include "core/emit/ports.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "core/emit/literals.hpp"
#include "core/emit/names.hpp"
#include "core/emit/state_start.hpp"
#include "core/error.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {

struct Ports::Member {
  std::string name;
  const Value* input;
  std::optional<size_t> output;
  Type type;
  /// The number in its name, if others are named alike. `family` is the name without that.
  std::optional<size_t> layer{};
  std::string family{};
};

namespace {

// With fewer, parameters and results read better than a struct.
constexpr size_t fewest_numbered = 8;
constexpr size_t most_plain_outputs = 16;
constexpr size_t most_inputs_beside_holders = 4;

// A number that counts layers is a word of its own, or is in the names of inputs and of outputs.
void find_layers(auto& members) {
  std::map<std::string, size_t> sizes;
  bool has_input = false;
  bool has_output = false;
  for (auto& member : members) {
    const std::string name = snake_case(member.name);
    const size_t begin = name.find_first_of("0123456789");
    if (begin == std::string::npos) continue;
    const size_t end = std::min(name.find_first_not_of("0123456789", begin), name.size());
    const std::string digits = name.substr(begin, end - begin);
    // The array has an entry for each number up to the largest.
    if (digits.size() > 6 || std::stoul(digits) > 4 * members.size()) continue;
    if (digits != std::to_string(std::stoul(digits))) continue;
    member.layer = std::stoul(digits);
    member.family = fmt::format("{}.{}.{}{}", name.substr(0, begin), name.substr(end),
                                member.input != nullptr ? "<" : ">", spell_type(member.type));
    ++sizes[member.family];
    has_input = has_input || member.input != nullptr;
    has_output = has_output || member.output.has_value();
  }
  std::set<std::pair<std::string, size_t>> taken;
  for (auto& member : members) {
    if (!member.layer) continue;
    const size_t digits = member.name.find_last_not_of("0123456789");
    const bool is_inside = !is_digit(member.name.back()) ||
                           (digits != std::string::npos &&
                            !std::isalpha(static_cast<unsigned char>(member.name[digits])) &&
                            sizes[member.family] > 2);
    const bool counts = is_inside || (has_input && has_output && sizes[member.family] > 1);
    if (!counts || !taken.emplace(member.family, *member.layer).second) member.layer.reset();
  }
}

void check_pair(const Model& model, const Value& input, size_t position) {
  const Type& from = model.main.output(position)->type;
  const std::string pair =
      fmt::format("--state pairs the input {}, which is {}, with the output {}", quote(input.name),
                  print_type(model.dims, input.type), quote(model.output_names[position]));
  if (!input.type.is_tensor()) refuse("{}, but a state holds only tensors", pair);
  if (!input.type.shape) refuse("{}, but cannot start it without a rank: give --shape", pair);
  if (!from.is_tensor() || certainly_differ(from, input.type)) {
    refuse("{}, which is {}", pair, print_type(model.dims, from));
  }
}

// A merged decoder gives an empty constant for each part of its cache that has not changed. No real
// cache has that shape, since it is empty on an axis that does not grow.
std::string unchanged_shape(const Value& output, const std::vector<Dim>& start) {
  if (output.producer == nullptr) return "";
  const std::vector<Value*>& all = output.producer->outputs;
  const auto position = static_cast<size_t>(std::ranges::find(all, &output) - all.begin());
  for (const Graph* body : output.producer->bodies()) {
    const Value* given = body->outputs().size() == all.size() ? body->output(position) : nullptr;
    if (given == nullptr || !given->constant || given->type.shape->size() != start.size()) continue;
    std::vector<int64_t> sizes;
    bool is_impossible = false;
    for (const Dim size : *given->type.shape) {
      is_impossible = is_impossible || (size.constant == 0 && start[sizes.size()] != size);
      sizes.push_back(size.constant);
    }
    if (is_impossible) return fmt::format("{{{}}}", fmt::join(sizes, ", "));
  }
  return "";
}

// Whether it never grows, and copying it costs next to nothing.
bool is_small(const std::vector<Dim>& start) {
  constexpr double most_elements = 1 << 14;
  double count = 1;
  for (const Dim size : start) {
    count *= size.is_constant() ? static_cast<double>(size.constant) : 1;
  }
  return count > 0 && count <= most_elements;
}

std::string guess_name(const std::vector<Dim>& shape, size_t axis, bool has_batch) {
  if (shape.size() == 1) return "length";
  if (!has_batch && (axis == 0 || shape.size() == 3)) return "batch";
  const bool is_channels_first = shape.size() == 4 && shape[1].is_constant();
  const bool is_channels_last = shape.size() == 4 && shape[3].is_constant();
  if (is_channels_first == is_channels_last) {
    const auto unknown =
        std::count_if(shape.begin() + 1, shape.end(), std::not_fn(&Dim::is_constant));
    return unknown == 1 ? "length" : fmt::format("size{}", axis);
  }
  const size_t height = is_channels_first ? 2 : 1;
  return axis == height ? "height" : axis == height + 1 ? "width" : "channels";
}

}  // namespace

std::string Slot::path() const {
  return layer ? fmt::format("layers[{}].{}", *layer, field) : field;
}

Ports::Ports(const Model& model) : model_(model) {
  std::vector<Member> state;
  std::vector<Member> others;
  std::set<size_t> paired;
  for (const Value* input : model.main.inputs) {
    const auto pair = model.state_outputs.find(input);
    if (pair == model.state_outputs.end()) {
      others.push_back({input->name, input, std::nullopt, input->type});
      continue;
    }
    check_pair(model, *input, pair->second);
    state.push_back({input->name, input, pair->second, input->type});
    paired.insert(pair->second);
  }
  const size_t input_count = others.size();
  for (size_t i = 0; const Value* output : model.main.outputs()) {
    if (!paired.contains(i)) others.push_back({model.output_names[i], nullptr, i, output->type});
    ++i;
  }
  find_layers(state);
  if (!state.empty()) add_holder(true, state);
  describe_state();

  find_layers(others);
  const auto is_plain_input = [](const Member& each) {
    return each.input != nullptr && !each.layer;
  };
  const auto numbered =
      std::ranges::count_if(others, [](const Member& each) { return each.layer.has_value(); });
  if (std::cmp_less(numbered, fewest_numbered) &&
      others.size() - input_count <= most_plain_outputs) {
    return;
  }
  if (std::cmp_less_equal(std::ranges::count_if(others, is_plain_input),
                          most_inputs_beside_holders)) {
    std::erase_if(others, is_plain_input);
  }
  add_holder(false, others);
}

void Ports::describe_state() {
  const StateStart starts(model_);
  for (Slot& slot : slots_) {
    slot.start = starts.shape_of(*slot.input);
    slot.unchanged =
        unchanged_shape(*model_.main.output(model_.state_outputs.at(slot.input)), slot.start);
    slot.is_set_last = !slot.layer && is_small(slot.start);
  }
}

bool Ports::may_be_interrupted() const {
  return std::ranges::any_of(
      slots_, [&](const Slot& slot) { return is_state(&slot) && !slot.is_set_last; });
}

void Ports::add_holder(bool is_state, const std::vector<Member>& members) {
  Holder holder{is_state};
  std::map<std::string, size_t> families;
  std::vector<Words> family_words;
  for (const Member& member : members) {
    if (!member.layer || !families.emplace(member.family, family_words.size()).second) continue;
    family_words.push_back(to_words({member.family.substr(0, member.family.rfind('.'))}));
  }
  Identifiers layer_scope;
  std::vector<std::string> fields = short_names(family_words, 1, false);
  for (std::string& field : fields) {
    field = layer_scope.take(field);
  }
  Identifiers scope;
  scope.reserve_identifiers("is_interrupted layers reset");
  for (const Member& member : members) {
    const std::string field =
        member.layer ? fields[families.at(member.family)] : scope.take(member.name);
    slots_.push_back({holders_.size(), member.layer, field, member.input, member.type});
    if (member.layer) holder.layers = std::max(holder.layers, *member.layer + 1);
    if (member.input != nullptr) inputs_[member.input] = &slots_.back();
    if (member.output) outputs_[*member.output] = &slots_.back();
  }
  holders_.push_back(holder);
}

const Slot* Ports::of_input(const Value& input) const {
  const auto found = inputs_.find(&input);
  return found != inputs_.end() ? found->second : nullptr;
}

const Slot* Ports::of_output(size_t position) const {
  const auto found = outputs_.find(position);
  return found != outputs_.end() ? found->second : nullptr;
}

void name_input_dims(Model& model) {
  std::set<std::string> taken;
  for (const Value* input : model.main.inputs) {
    for (const int symbol : input->symbols) {
      taken.insert(model.dims.atom(symbol).name);
    }
  }
  for (const Value* input : model.main.inputs) {
    for (const int symbol : input->symbols) {
      Atom& atom = model.dims.atom(symbol);
      if (!atom.name.empty()) continue;
      const std::vector<Dim>& shape = *input->type.shape;
      // A recurrent state is [layers, batch, size], and an input that the caller gives leads with
      // it.
      const bool has_batch = atom.axis > 0 && (shape[0] == Dim::of(1) || !shape[0].is_constant());
      const std::string guess = guess_name(shape, static_cast<size_t>(atom.axis), has_batch);
      const std::string owner = Identifiers().take(input->name);
      atom.name = taken.contains(guess) ? fmt::format("{}_{}", owner, guess) : guess;
      for (int number = 2; !taken.insert(atom.name).second; ++number) {
        atom.name = fmt::format("{}_{}{}", owner, guess, number);
      }
    }
  }
}

}  // namespace onnxconv::core
