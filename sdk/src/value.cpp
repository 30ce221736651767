#include "onnxconv/sdk/value.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host.hpp"
#include "onnxconv/sdk/shapes.hpp"
#include "onnxconv/sdk/visit.hpp"

namespace onnxconv::sdk {
namespace {

oc_value_info describe(Value value) {
  if (value) return detail::info(&oc_host::value_info, value.handle());
  oc_value_info nothing{};
  nothing.type.rank = -1;
  return nothing;
}

size_t known_size(const oc_value_info& info) {
  size_t size = 1;
  for (int64_t i = 0; i < info.type.rank; ++i) {
    size *= static_cast<size_t>(info.type.dims[i].constant);
  }
  return size;
}

template <class To>
std::optional<std::vector<To>> read_as(Value value) {
  if (!value.is_constant()) return std::nullopt;
  std::optional<std::vector<To>> result;
  visit_number(value.element(), [&]<class T>(T) {
    const std::span<const T> data = value.data<T>();
    std::transform(data.begin(), data.end(), result.emplace(data.size()).begin(),
                   [](Compute<T> element) { return static_cast<To>(element); });
  });
  return result;
}

// False if T is an integer that cannot hold the whole part of the number.
template <class T>
bool holds(double number) {
  const double whole = std::trunc(number);
  if constexpr (onnxconv::is_float<T> || std::is_same_v<T, bool>) {
    return true;
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    return whole >= static_cast<double>(Limits::min()) && whole < std::ldexp(1.0, Limits::digits);
  } else {
    return whole >= T::lowest && whole <= T::highest;
  }
}

template <class From>
Value write_as(Element element, const Int64s& shape, const std::vector<From>& numbers, Value like) {
  const NewConstant<std::byte> result = new_constant(element, shape, like);
  require(numbers.size() * element_size(element) == result.data.size(), numbers.size(),
          " elements do not fill the shape ", shape);
  visit_number(element, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, Float8E8M0>) {
      fail("a constant of ", element, " cannot be made from numbers");
    } else {
      std::transform(numbers.begin(), numbers.end(), reinterpret_cast<T*>(result.data.data()),
                     [&](From number) {
                       if constexpr (std::is_floating_point_v<From>) {
                         if (!holds<T>(number))
                           fail("the number ", number, " does not fit the type ", element);
                       }
                       return static_cast<T>(number);
                     });
    }
  });
  return result.value;
}

}  // namespace

std::string Value::name() const { return detail::from_text(describe(*this).name); }
Type Value::type() const { return detail::from_raw(describe(*this).type); }
Element Value::element() const { return static_cast<Element>(describe(*this).type.element); }
MaybeDims Value::shape() const { return type().shape; }
bool Value::is_constant() const { return describe(*this).constant != nullptr; }
bool Value::is_learned() const { return describe(*this).learned != 0; }
bool Value::is_graph_output() const { return describe(*this).is_output != 0; }
bool Value::is_exact() const { return describe(*this).is_exact != 0; }
Node Value::producer() const { return Node(describe(*this).producer); }

std::optional<int> Value::rank() const {
  const int64_t found = describe(*this).type.rank;
  return found < 0 ? std::nullopt : std::optional(static_cast<int>(found));
}

Dim Value::dim(int64_t axis) const {
  const MaybeDims dims = shape();
  return dims ? (*dims)[normalize_axis(axis, dims->size())] : Dim();
}

Dim Value::size() const {
  const MaybeDims dims = shape();
  return dims ? product(*dims) : Dim();
}

std::span<const std::byte> Value::bytes(size_t expected_element_size) const {
  const oc_value_info info = describe(*this);
  require(info.constant != nullptr, "the value ", name(), " must be a constant");
  const size_t size = element_size(element());
  require(size == expected_element_size || expected_element_size == 1, "the constant ", name(),
          " has the unexpected type ", element());
  return {static_cast<const std::byte*>(info.constant), known_size(info) * size};
}

std::optional<Int64s> Value::ints() const {
  return is_float(element()) ? std::nullopt : read_as<int64_t>(*this);
}

std::optional<std::vector<double>> Value::numbers() const { return read_as<double>(*this); }

std::optional<double> Value::number() const {
  const auto all = size() == 1 ? numbers() : std::nullopt;
  return all ? std::optional(all->front()) : std::nullopt;
}

std::optional<std::vector<std::string>> Value::strings() const {
  if (!is_constant() || element() != Element::string) return std::nullopt;
  std::vector<std::string> result;
  for (const oc_text text : data<oc_text>()) {
    result.push_back(detail::from_text(text));
  }
  return result;
}

MaybeDims Value::contents() const {
  const oc_value_info info = describe(*this);
  if (info.symbolic != nullptr) return Dims(info.symbolic, info.symbolic + known_size(info));
  if (info.constant == nullptr || known_size(info) > max_contents) return std::nullopt;
  if (const std::optional<Int64s> whole = ints()) {
    const bool wrapped = element() == Element::uint64 &&
                         std::any_of(whole->begin(), whole->end(), [](auto n) { return n < 0; });
    return wrapped ? MaybeDims() : to_dims(*whole);
  }
  const auto all = numbers();
  if (!all) return std::nullopt;
  Dims dims;
  for (const double number : *all) {
    const bool negative_zero = number == 0 && std::signbit(number);
    if (number != std::trunc(number) || std::abs(number) > 0x1p24 || negative_zero) return {};
    dims.emplace_back(static_cast<int64_t>(number));
  }
  return dims;
}

bool Value::has_one_user() const { return describe(*this).has_one_user != 0; }

std::vector<Node> Value::users() const {
  size_t count = 0;
  oc_node* const* users = handle_ ? detail::host(&oc_host::users, handle_, &count) : nullptr;
  std::vector<Node> nodes(users, users + count);
  return nodes;
}

NewConstant<std::byte> new_constant(Element element, const Int64s& shape, Value like) {
  const Type type{element, to_dims(shape)};
  const oc_type raw = detail::to_raw(type);
  void* data = nullptr;
  const Value value(detail::host(&oc_host::new_constant, &raw, like.handle(), &data));
  return {value, {static_cast<std::byte*>(data), value.data<std::byte>().size()}};
}

Value constant(Element element, const Int64s& shape, const std::vector<double>& numbers,
               Value like) {
  return write_as(element, shape, numbers, like);
}

Value constant(const Int64s& shape, const std::vector<std::string>& strings) {
  const Type type{Element::string, to_dims(shape)};
  require(product(to_dims(shape)) == std::ssize(strings), "the strings do not fill ", shape);
  const oc_type raw = detail::to_raw(type);
  std::vector<oc_text> texts(strings.size());
  std::transform(strings.begin(), strings.end(), texts.begin(), detail::to_text);
  return Value(detail::host(&oc_host::new_strings, &raw, texts.data()));
}

Value constant(const Int64s& numbers) {
  return write_as(Element::int64, {std::ssize(numbers)}, numbers, {});
}

Dim stored_as(Element element, Dim dim) {
  if (element != Element::int32 && element != Element::float32 && element != Element::float64) {
    return dim;
  }
  const int32_t operation = element == Element::int32     ? OC_TO_INT32
                            : element == Element::float32 ? OC_TO_FLOAT32
                                                          : OC_TO_FLOAT64;
  return Dim(detail::host(&oc_host::dim_apply, operation, dim.raw(), Dim(0).raw()));
}

Value symbolic(Element element, const Int64s& shape, const Dims& exact) {
  if (const std::optional<Int64s> numbers = constants(exact)) {
    return write_as(element, shape, *numbers, {});
  }
  Dims elements;
  for (const Dim dim : exact) {
    elements.push_back(stored_as(element, dim));
  }
  const bool fits = element == Element::int64 || element == Element::int32 ||
                    element == Element::boolean || element == Element::float32 ||
                    element == Element::float64;
  const bool known = std::all_of(elements.begin(), elements.end(), [](Dim d) { return d.known(); });
  if (!fits || !known || std::ssize(elements) > max_contents) return {};
  require(product(to_dims(shape)) == std::ssize(elements), elements, " do not fill ", shape);
  const Type type{element, to_dims(shape)};
  const oc_type raw = detail::to_raw(type);
  return Value(
      detail::host(&oc_host::new_symbolic, &raw, reinterpret_cast<const oc_dim*>(elements.data())));
}

Value symbolic(const Dims& elements) {
  return symbolic(Element::int64, {std::ssize(elements)}, elements);
}

Value reshaped(Value value, const Int64s& shape) {
  const oc_value_info info = describe(value);
  if (info.constant == nullptr && info.symbolic == nullptr) return {};
  const Type type{value.element(), to_dims(shape)};
  const oc_type raw = detail::to_raw(type);
  return Value(detail::host(&oc_host::new_alias, &raw, value.handle()));
}

}  // namespace onnxconv::sdk
