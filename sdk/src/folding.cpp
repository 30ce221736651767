#include "onnxconv/sdk/folding.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "host.hpp"
#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {
namespace {

// Tokens take eight bytes for each element, so larger weights are rearranged at load time.
constexpr int64_t max_rearranged = int64_t{1} << 26;

// Copies the elements that the tokens stand for. `starts` holds each source's first token.
Value collect_constant(const Values& sources, const std::vector<uint32_t>& starts,
                       const Tokens& tokens, const Int64s& shape) {
  const auto learned =
      std::find_if(sources.begin(), sources.end(), std::mem_fn(&Value::is_learned));
  const Value like = learned != sources.end() ? *learned : sources.front();
  std::vector<const std::byte*> data;
  for (const Value source : sources) {
    data.push_back(source.data<std::byte>().data());
  }
  const size_t size = element_size(like.element());
  const NewConstant<std::byte> result = new_constant(like.element(), shape, like);
  std::byte* target = result.data.data();
  if (sources.size() == 1 && size == sizeof(float)) {
    // Weights that an exporter transposes come this way, by the million.
    for (const uint32_t token : tokens) {
      target = std::copy_n(data.front() + token * sizeof(float), sizeof(float), target);
    }
    return result.value;
  }
  for (const uint32_t token : tokens) {
    const auto source = std::upper_bound(starts.begin(), starts.end(), token) - starts.begin() - 1;
    std::memcpy(target, data[source] + (token - starts[source]) * size, size);
    target += size;
  }
  return result.value;
}

Value collect_symbolic(const Values& sources, const Tokens& tokens, const Int64s& shape) {
  Dims all;
  for (const Value source : sources) {
    all = join(std::move(all), source.contents().value_or(Dims()));
  }
  Dims picked;
  for (const uint32_t token : tokens) {
    picked.push_back(all.at(token));
  }
  return symbolic(sources.front().element(), shape, picked);
}

Shape shape_of_known(Value value) { return to_ints(constants(value.shape()).value_or(Int64s())); }

}  // namespace

void Folding::set_output(size_t index, Value value) {
  if (value && output(index)) {
    detail::host(&oc_host::replace, output(index).handle(), value.handle());
  }
}

void Folding::set_output(size_t index, const Dims& elements) {
  if (const std::optional<Int64s> shape = constants(output(index).shape())) {
    set_output(index, symbolic(output(index).element(), *shape, elements));
  }
}

void Folding::keep_elements(Value input) {
  const MaybeDims shape = output().shape();
  if (shape && shape == input.shape()) {
    set_output(0, input);
  } else if (const auto fixed = constants(shape); fixed && output().size() == input.size()) {
    set_output(0, reshaped(input, *fixed));
  }
}

void Folding::rearrange(const Values& sources,
                        const std::function<Tokens(Context&, std::span<const Tokens>)>& kernel,
                        size_t output_index) {
  const std::optional<Int64s> shape = constants(output(output_index).shape());
  const bool all_constant =
      std::all_of(sources.begin(), sources.end(), std::mem_fn(&Value::is_constant));
  if (!shape || sources.empty() || sources.front().element() == Element::string) return;
  int64_t total = 0;
  std::vector<uint32_t> starts;
  for (const Value source : sources) {
    if (!all_constant && (!source.contents() || source.is_learned())) return;
    starts.push_back(static_cast<uint32_t>(total));
    total += source.size().constant().value_or(0);
  }
  const int64_t size = output(output_index).size().constant().value_or(INT64_MAX);
  if (total > max_rearranged || size > std::max(total, max_contents)) return;

  Context ctx;
  std::vector<Tokens> operands;
  for (size_t i = 0; i < sources.size(); ++i) {
    const Tensor<uint32_t> tokens = ctx.allocate<uint32_t>(shape_of_known(sources[i]));
    std::iota(tokens.begin(), tokens.end(), starts[i]);
    operands.push_back(tokens);
  }
  Tokens tokens;
  try {
    tokens = kernel(ctx, operands);
  } catch (const std::runtime_error&) {
    // The step may lie in a branch that never runs. If it does run, the kernel fails there.
    return;
  }
  require(tokens.shape() == Shape(to_ints(*shape)), "the kernel disagrees with the shape ", *shape);
  set_output(output_index, all_constant ? collect_constant(sources, starts, tokens, *shape)
                                        : collect_symbolic(sources, tokens, *shape));
}

void Folding::map_contents(const std::function<Dim(const Dims&)>& function) {
  const std::optional<Int64s> shape = constants(output().shape());
  const int64_t size = output().size().constant().value_or(INT64_MAX);
  if (!shape || size > max_contents) return;
  std::vector<Dims> operands(static_cast<size_t>(size));
  for (const Value value : inputs()) {
    const MaybeDims contents = value.contents();
    // Whether a learned vector happens to hold whole numbers must not change the source.
    if (!contents || (value.is_learned() && contents->size() > 1)) return;
    const Shape strides = broadcast_strides(shape_of_known(value), to_ints(*shape));
    for (int64_t i = 0; i < size; ++i) {
      int64_t offset = 0;
      int64_t rest = i;
      for (int axis = strides.size() - 1; axis >= 0; --axis) {
        offset += rest % (*shape)[axis] * strides[axis];
        rest /= (*shape)[axis];
      }
      operands[i].push_back((*contents)[offset]);
    }
  }
  Dims results(operands.size());
  std::transform(operands.begin(), operands.end(), results.begin(), function);
  set_output(0, results);
}

View<int64_t> int_tensor(Context& ctx, Value constant) {
  const std::optional<Int64s> numbers = constant.ints();
  if (!numbers) fail("the value ", constant.name(), " must be a constant of integers");
  return ctx.own(View<int64_t>(*numbers, shape_of_known(constant)));
}

Ints to_ints(const Int64s& numbers) {
  Ints list;
  list.append(numbers.begin(), numbers.end());
  return list;
}

}  // namespace onnxconv::sdk
