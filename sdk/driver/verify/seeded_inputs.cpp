#include "sdk/driver/verify/seeded_inputs.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>

#include "core/error.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::driver {
namespace {

using core::Port;

struct Guess {
  int64_t batch;
  int64_t sequence;
  int64_t past;
  /// Of an image.
  int64_t side;
  /// Of a sound.
  int64_t samples;
  double lowest_float;
  double lowest_integer;
  double highest_integer;
};

// Sizes that differ from each other and from 1 show the most faults, so they come first. Some
// networks reduce an image to one row, which bounds its height, and some halve it many times.
constexpr std::array<Guess, guess_count> guesses{{{2, 13, 3, 96, 512, -1, 0, 9},
                                                  {2, 13, 3, 96, 16000, 0.125, 1, 2},
                                                  {1, 16, 0, 224, 3000, -1, 0, 1},
                                                  {2, 13, 3, 64, 512, -1, 0, 9},
                                                  {2, 13, 3, 32, 512, -1, 0, 9},
                                                  {1, 13, 3, 512, 512, -1, 0, 9},
                                                  {1, 1, 1, 1, 1, 0.125, 1, 1}}};

template <class... Words>
bool mentions(const std::string& name, Words... words) {
  return (boost::icontains(name, words, std::locale::classic()) || ...);
}

bool is_float(const Port& port) { return core::element_type(port.type.element).is_float; }

class Maker {
 public:
  Maker(const Converted& model, Values given, const Guess& guess)
      : model_(model), guess_(guess), values_(std::move(given)) {
    for (const Port& port : model.inputs) {
      if (values_.contains(port.name)) adopt_sizes(port, values_[port.name]);
    }
  }

  Values make(uint64_t seed) {
    // A mask spans the tokens and the past, so it comes after them.
    for (const bool masks : {false, true}) {
      for (size_t i = 0; i < model_.inputs.size(); ++i) {
        const Port& port = model_.inputs[i];
        if (mentions(port.name, "mask") != masks || values_.contains(port.name)) continue;
        values_[port.name] = make_datum(port, model_.input_facts[i], seed * 1'000'003 + i);
      }
    }
    return std::move(values_);
  }

 private:
  void adopt_sizes(const Port& port, const Datum& datum) {
    if (datum.container != OC_TENSOR || !datum.present) return;
    const std::vector<int64_t>& dims = datum.arrays[0].dims;
    if (!port.type.shape || port.type.shape->size() != dims.size()) return;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      sizes_[(*port.type.shape)[axis]] = dims[axis];
    }
    note_sizes(port, dims);
  }

  // Dims without a name are not tied, but those in the same role had better agree.
  void note_sizes(const Port& port, const std::vector<int64_t>& dims) {
    if (dims.size() >= 3 && mentions(port.name, "past")) {
      past_ = dims[dims.size() - 2];
    } else if (dims.size() == 2 && !is_float(port) && !mentions(port.name, "mask")) {
      guess_.batch = dims[0];
      guess_.sequence = dims[1];
    }
  }

  int64_t guess_size(const Port& port, const std::string& dim, size_t axis) const {
    const size_t rank = port.type.shape->size();
    if (mentions(dim, "batch")) return guess_.batch;
    if (mentions(dim, "channel")) return 3;
    if (rank >= 3 && axis + 2 == rank && mentions(port.name, "past")) return guess_.past;
    if (rank >= 2 && axis + 1 == rank && mentions(port.name, "attention_mask")) {
      return guess_.sequence + (mentions(port.name, "encoder") ? 0 : past_);
    }
    if (mentions(dim, "height", "width")) return guess_.side;
    if (mentions(dim, "sample") || (rank == 2 && axis == 1 && is_float(port)))
      return guess_.samples;
    if (mentions(dim, "seq", "len")) return guess_.sequence;
    if (axis == 0 && rank > 1) return guess_.batch;
    return rank >= 4 ? guess_.side : guess_.sequence;
  }

  Datum make_datum(const Port& port, const InputFacts& facts, uint64_t seed) {
    if (port.type.key != 0 || !port.type.shape) {
      core::refuse("input {} is a map or has no known rank: give it with --inputs{}",
                   core::quote(port.name), port.type.is_tensor() ? ", or use --shape" : "");
    }
    Array empty{.element = port.type.element};
    for (size_t axis = 0; const core::Dim dim : *port.type.shape) {
      if (!dim.known() || !sizes_.contains(dim)) {
        sizes_[dim] = guess_size(port, facts.dim_names[axis], axis);
      }
      empty.dims.push_back(dim.is_constant() ? dim.constant : sizes_[dim]);
      ++axis;
    }
    note_sizes(port, empty.dims);
    Datum datum{.container = port.type.container,
                .arrays = std::vector(port.type.container == OC_SEQUENCE ? 2 : 1, empty)};
    for (Array& array : datum.arrays) {
      fill(array, port, facts.table_size, seed);
      seed = ~seed;
    }
    return datum;
  }

  void fill(Array& array, const Port& port, int64_t table_size, uint64_t seed) const {
    const std::string& name = port.name;
    const auto all = [&](double number) { fill_randomly(array, number, number, seed); };
    const bool is_wide =
        array.element == core::element::int32 || array.element == core::element::int64;
    if (array.element == core::element::string) return fill_randomly(array, 0, 9, seed);
    if (mentions(name, "attention_mask", "input_mask")) return fill_mask(array);
    if (mentions(name, "mask")) return fill_randomly_with_bits(array, seed);
    if (is_float(port)) return fill_randomly(array, guess_.lowest_float, 1, seed);
    if (array.element == core::element::boolean) {
      return element_count(array) == 1 ? all(0) : fill_randomly(array, 0, 1, seed);
    }
    if (is_wide && mentions(name, "position")) return fill_positions(array);
    if (table_size > 0) return fill_randomly(array, 0, static_cast<double>(table_size - 1), seed);
    if (is_wide && (name == "sr" || mentions(name, "rate"))) return all(16000);
    if (is_wide && mentions(name, "len")) return all(static_cast<double>(guess_.sequence));
    if (array.element == core::element::uint8) return fill_randomly(array, 0, 255, seed);
    const double highest = core::element_type(array.element).bits < 8 ? 1 : guess_.highest_integer;
    fill_randomly(array, guess_.lowest_integer, highest, seed);
  }

  // Ones, but the last of several rows ends in padding.
  static void fill_mask(Array& array) {
    const size_t count = element_count(array);
    const size_t row = array.dims.empty() ? 1 : static_cast<size_t>(array.dims.back());
    const size_t padding = count > row ? row / 4 : 0;
    for (size_t i = 0; i < count; ++i) {
      append_number(array, i < count - padding ? 1 : 0);
    }
  }

  // Zeros and ones in any type.
  static void fill_randomly_with_bits(Array& array, uint64_t seed) {
    Array bits{.element = core::element::boolean, .dims = array.dims};
    fill_randomly(bits, 0, 1, seed);
    for (const char bit : bits.bytes) {
      append_number(array, bit);
    }
  }

  void fill_positions(Array& array) const {
    const int64_t row = array.dims.empty() ? 1 : array.dims.back();
    for (int64_t i = 0, count = static_cast<int64_t>(element_count(array)); i < count; ++i) {
      append_number(array, past_ + i % row);
    }
  }

  const Converted& model_;
  Guess guess_;
  Values values_;
  std::map<core::Dim, int64_t> sizes_;
  int64_t past_ = 0;
};

}  // namespace

Values seeded_inputs(const Converted& model, Values given, uint64_t seed, size_t guess) {
  return Maker(model, std::move(given), guesses.at(guess)).make(seed);
}

}  // namespace onnxconv::driver
