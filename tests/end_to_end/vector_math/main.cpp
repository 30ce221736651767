// Prints the largest error of each function of vectors, in units of the last place, beside the C
// library's result in a wider type. A wrong NaN, infinity or sign of zero is an infinite error.
#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <vector>

#include "onnxconv/kernels/double_functions.hpp"
#include "onnxconv/kernels/hyperbolic.hpp"
#include "onnxconv/kernels/math_functions.hpp"
#include "onnxconv/kernels/trigonometry.hpp"
#include "onnxconv/runtime/conversion.hpp"

namespace {

namespace simd = onnxconv::simd;
constexpr double wrong = std::numeric_limits<double>::infinity();

// Numbers of every size, and the edges of the functions' ranges. Neighbours are alike, so that
// whole vectors take each path.
template <class T>
std::vector<T> samples() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> numbers{0,
                         0.5,
                         1,
                         1.5,
                         2.5,
                         87,
                         88.7F,
                         89.2F,
                         Limits::denorm_min(),
                         Limits::max(),
                         Limits::infinity(),
                         Limits::quiet_NaN()};
  std::mt19937 source;  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (int exponent = -149; exponent < 127; ++exponent) {
    for (int i = 0; i < (std::abs(exponent) < 20 ? 4000 : 50); ++i) {
      numbers.push_back(std::ldexp(std::uniform_real_distribution<T>(1, 2)(source), exponent));
    }
  }
  numbers.resize(numbers.size() / 16 * 16);
  for (size_t i = 0, count = numbers.size(); i < count; ++i) {
    numbers.push_back(-numbers[i]);
  }
  return numbers;
}

template <class T>
double error(T found, long double exact) {
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(found)) {
    return std::isnan(rounded) && std::isnan(found) ? 0 : wrong;
  }
  if (std::signbit(found) != std::signbit(rounded)) return wrong;
  if (found == rounded) return 0;
  if (std::isinf(rounded)) return wrong;
  const T place = std::nextafter(std::abs(rounded), std::numeric_limits<T>::infinity());
  return static_cast<double>(std::abs(found - exact) / (place - std::abs(rounded)));
}

template <class Vector, class T>
void measure(const char* name, Vector (*function)(Vector), long double (*exact)(long double),
             const std::vector<T>& numbers) {
  constexpr size_t lanes = sizeof(Vector) / sizeof(T);
  double worst = 0;
  for (size_t first = 0; first < numbers.size(); first += lanes) {
    std::array<T, lanes> values;
    std::copy_n(&numbers[first], lanes, values.begin());
    values = std::bit_cast<decltype(values)>(function(std::bit_cast<Vector>(values)));
    for (size_t i = 0; i < lanes; ++i) {
      worst = std::max(worst, error(values[i], exact(numbers[first + i])));
    }
  }
  std::printf("%s%zu %g\n", name, 8 * sizeof(T), worst);
}

// Each 16-bit float must widen and narrow again as it is. A float between two must go to the
// nearer one, and from the middle to the even one.
template <class Half>
void measure_conversions(const char* name, int mantissa) {
  const int infinity = Half::largest().bits + 1;
  const int bias = infinity >> (mantissa + 1);
  const auto value = [&](int code) {
    const int exponent = std::max(code >> mantissa, 1);
    return std::ldexp(code - ((exponent - 1) << mantissa), exponent - bias - mantissa);
  };
  std::vector<float> floats;
  std::vector<int> codes;
  for (int code = 0; code < infinity; ++code) {
    const auto middle = static_cast<float>((value(code) + value(code + 1)) / 2);
    for (const float sign : {1.0F, -1.0F}) {
      floats.insert(floats.end(), {sign * static_cast<float>(value(code)), sign * middle,
                                   std::nextafter(sign * middle, 0.0F),
                                   std::nextafter(sign * middle, sign * INFINITY)});
      const int same = code + (sign < 0 ? 0x8000 : 0);
      codes.insert(codes.end(), {same, same + code % 2, same, same + 1});
    }
  }
  floats.insert(floats.end(), {-INFINITY, NAN});
  codes.push_back(0x8000 + infinity);
  std::vector<Half> halves(floats.size());
  std::vector<float> again(floats.size());
  onnxconv::convert_run(floats.data(), halves.data(), std::ssize(floats));
  onnxconv::convert_run(halves.data(), again.data(), std::ssize(floats));
  bool right = std::isnan(again.back());
  for (size_t i = 0; i < codes.size(); ++i) {
    right = right && halves[i].bits == codes[i] && (i % 4 != 0 || error(again[i], floats[i]) == 0);
  }
  std::printf("%s %g\n", name, right ? 0 : wrong);
}

}  // namespace

int main() {
  const auto of_floats = [numbers = samples<float>()](const char* name,
                                                      simd::Floats (*function)(simd::Floats),
                                                      long double (*exact)(long double)) {
    measure(name, function, exact, numbers);
  };
  of_floats("exp", simd::exp, expl);
  of_floats("log1p", simd::log1p, log1pl);
  of_floats("sin", simd::sin, sinl);
  of_floats("cos", simd::cos, cosl);
  of_floats("tan", simd::tan, tanl);
  of_floats("asin", simd::asin, asinl);
  of_floats("acos", simd::acos, acosl);
  of_floats("atan", simd::atan, atanl);
  of_floats("sinh", simd::sinh, sinhl);
  of_floats("cosh", simd::cosh, coshl);
  of_floats("asinh", simd::asinh, asinhl);
  of_floats("acosh", simd::acosh, acoshl);
  of_floats("atanh", simd::atanh, atanhl);
  using onnxconv::math::pow;
  of_floats(
      "power", [](simd::Floats x) { return pow(x, 2.2F); },
      [](long double x) { return powl(x, 2.2F); });
  of_floats(
      "of_itself", [](simd::Floats x) { return pow(x, x); },
      [](long double x) { return powl(x, x); });
  of_floats(
      "of_nearly_1", [](simd::Floats y) { return pow(0.9999F, y); },
      [](long double y) { return powl(0.9999F, y); });

  namespace doubles = onnxconv::doubles;
  const std::vector<double> numbers = samples<double>();
  measure("round", doubles::round, nearbyintl, numbers);
  measure("floor", doubles::floor, floorl, numbers);
  measure("ceil", doubles::ceil, ceill, numbers);
  measure("sin", doubles::sin, sinl, numbers);
  measure("cos", doubles::cos, cosl, numbers);
  measure("tanh", doubles::tanh, tanhl, numbers);
  measure("exp", doubles::exp, expl, numbers);

  measure_conversions<onnxconv::Float16>("float16", 10);
  measure_conversions<onnxconv::BFloat16>("bfloat16", 7);
}
