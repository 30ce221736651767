// Casts a constant when converting, with the function that the kernel applies to each number.
#include <algorithm>

#include "entries.hpp"
#include "onnxconv/sdk/visit.hpp"

using namespace onnxconv::sdk;
using onnxconv::CastOptions;

namespace {

// A constant with more elements than this stays in its narrower type.
constexpr int64_t max_widened = 4096;

template <class From>
Value converted(const std::vector<From>& numbers, Element to, CastOptions options, Value like) {
  const NewConstant<std::byte> result = new_constant(to, *constants(like.shape()), like);
  visit_number(to, [&]<class To>(To) {
    std::transform(numbers.begin(), numbers.end(), reinterpret_cast<To*>(result.data.data()),
                   [&](From number) { return onnxconv::cast_number<To>(number, options); });
  });
  return result.value;
}

}  // namespace

Value cast_constant(Value input, Element to, CastOptions options) {
  const bool widens = bit_width(to) > bit_width(input.element());
  if (widens && input.size().constant() > max_widened) return {};
  // Every number passes unchanged through one of three wide types.
  if (is_float(input.element())) return converted(*input.numbers(), to, options, input);
  const Int64s numbers = *input.ints();
  if (input.element() != Element::uint64) return converted(numbers, to, options, input);
  return converted(std::vector<uint64_t>(numbers.begin(), numbers.end()), to, options, input);
}
