// Making, reading and printing the elements of test data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sdk/driver/harness/messages.hpp"

namespace onnxconv::core {
struct Value;
}

namespace onnxconv::driver {

using harness::Array;
using harness::Datum;

/// A copy of a constant of the IR.
Array to_array(const core::Value& constant);

size_t element_count(const Array& array);

/// An element by its row-major position. A long double holds every number exactly.
long double number_at(const Array& array, size_t position);
std::string print_element(const Array& array, size_t position);

/// Whether any element of any of its arrays is a NaN.
bool holds_nan(const Datum& datum);

/// Adds an element, rounded to the array's type.
void append_number(Array& array, long double number);

/// Gives an empty array seeded elements in [lowest, highest]. Strings get the numbers as text.
void fill_randomly(Array& array, double lowest, double highest, uint64_t seed);

/// As in ONNX text: `float[2, 3]`.
std::string print_type(const Array& array);
/// The same, followed by the first elements.
std::string print_array(const Array& array);

}  // namespace onnxconv::driver
