#include "onnxconv/runtime/c_api.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <new>

struct onnxconv_model {
  const onnxconv::c_api::Definition* definition;
  std::shared_ptr<const void> object;
};

struct onnxconv_context {
  onnxconv_model model;
  onnxconv::Context ctx;
};

struct onnxconv_state {
  const onnxconv::c_api::StateType* type;
  std::shared_ptr<void> object;
};

namespace onnxconv::c_api {
namespace {

static_assert(ONNXCONV_MAX_RANK == max_rank);

void report(onnxconv_error* error, const char* message) {
  if (error != nullptr) std::snprintf(error->message, sizeof(error->message), "%s", message);
}

// What `work` returns, or null or false if it throws.
template <class Work>
auto guarded(onnxconv_error* error, const Work& work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    report(error, "out of memory");
  } catch (const std::exception& exception) {
    report(error, exception.what());
  } catch (...) {
    report(error, "a kernel threw an unknown exception");
  }
  return {};
}

void check_count(const char* what, const void* tensors, size_t given, size_t needed) {
  if (given != needed) {
    fail("the model has ", static_cast<int64_t>(needed), " ", what, ", but the call has ",
         static_cast<int64_t>(given));
  }
  if (tensors == nullptr && needed > 0) fail("the ", what, " are null");
}

void destroy_model(onnxconv_model* model) { delete model; }

onnxconv_context* create_context(const onnxconv_model* model, int32_t threads,
                                 onnxconv_error* error) {
  return guarded(error, [&] {
    if (model == nullptr) fail("the model is null");
    return new onnxconv_context{*model, Context(threads)};
  });
}

void destroy_context(onnxconv_context* context) { delete context; }

bool prepare(onnxconv_context* context, size_t bytes, onnxconv_error* error) {
  return guarded(error, [&] {
    if (context == nullptr) fail("the context is null");
    context->model.definition->touch_weights(context->model.object.get());
    context->ctx.reserve(bytes);
    return true;
  });
}

void trim(onnxconv_context* context) {
  if (context != nullptr) context->ctx.trim();
}

onnxconv_state* create_state(const onnxconv_model* model, onnxconv_error* error) {
  return guarded(error, [&] {
    if (model == nullptr) fail("the model is null");
    const StateType* type = model->definition->state;
    if (type == nullptr) fail("the model has no state: convert it with --state");
    return new onnxconv_state{type, type->make(nullptr)};
  });
}

onnxconv_state* copy_state(const onnxconv_state* state, onnxconv_error* error) {
  return guarded(error, [&] {
    if (state == nullptr) fail("the state is null");
    return new onnxconv_state{state->type, state->type->make(state->object.get())};
  });
}

void reset_state(onnxconv_state* state) {
  if (state != nullptr) state->type->reset(state->object.get());
}

void destroy_state(onnxconv_state* state) { delete state; }

void release(onnxconv_tensor* output) {
  if (output == nullptr || output->owner == nullptr) return;
  Buffer::from_handle(output->owner);
  *output = {};
}

// As in c_api.h, which leaves the rarer types as numbers.
std::string element_name(int32_t element) {
  constexpr std::array names{"0",      "FLOAT",  "UINT8",  "INT8", "UINT16",  "INT16",
                             "INT32",  "INT64",  "STRING", "BOOL", "FLOAT16", "DOUBLE",
                             "UINT32", "UINT64", "14",     "15",   "BFLOAT16"};
  if (element == ONNXCONV_SEQUENCE) return "SEQUENCE";
  if (element == ONNXCONV_MAP) return "MAP";
  if (element == ONNXCONV_OPTIONAL) return "OPTIONAL";
  const auto index = static_cast<size_t>(element);
  return index < names.size() ? names[index] : std::to_string(element);
}

void forward(onnxconv_context& context, onnxconv_state* state, const onnxconv_tensor* inputs,
             size_t input_count, std::span<onnxconv_tensor> outputs) {
  const Definition& definition = *context.model.definition;
  if (state == nullptr && definition.state != nullptr)
    fail("the model has a state, but the call has none");
  if (state != nullptr && state->type != definition.state)
    fail("the state is that of another model");
  check_count("inputs", inputs, input_count, definition.inputs.size());
  for (size_t i = 0; i < input_count; ++i) {
    check_element(inputs[i], definition.inputs[i].name, definition.inputs[i].element);
  }
  definition.forward(context.model.object.get(),
                     {context.ctx,
                      definition.inputs,
                      {inputs, input_count},
                      outputs,
                      state != nullptr ? state->object.get() : nullptr});
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].element = definition.outputs[i].element;
  }
}

bool run_with_state(onnxconv_context* context, onnxconv_state* state, const onnxconv_tensor* inputs,
                    size_t input_count, onnxconv_tensor* outputs, size_t output_count,
                    onnxconv_error* error) {
  const std::span results(outputs, outputs != nullptr ? output_count : 0);
  std::fill(results.begin(), results.end(), onnxconv_tensor{});
  const bool succeeded = guarded(error, [&] {
    if (context == nullptr) fail("the context is null");
    check_count("outputs", outputs, output_count, context->model.definition->outputs.size());
    forward(*context, state, inputs, input_count, results);
    return true;
  });
  if (succeeded) return true;
  for (onnxconv_tensor& result : results) {
    release(&result);
  }
  return false;
}

bool run_without_state(onnxconv_context* context, const onnxconv_tensor* inputs, size_t input_count,
                       onnxconv_tensor* outputs, size_t output_count, onnxconv_error* error) {
  return run_with_state(context, nullptr, inputs, input_count, outputs, output_count, error);
}

}  // namespace

ONNXCONV_SHARED void check_element(const onnxconv_tensor& tensor, const char* name,
                                   int32_t element) {
  if (tensor.element == element) return;
  fail("input ", name, " has the element type ", element_name(tensor.element), ", but must have ",
       element_name(element));
}

ONNXCONV_SHARED Shape Call::checked_shape(const onnxconv_tensor& tensor, const char* name,
                                          size_t element_alignment) {
  if (tensor.rank < 0 || tensor.rank > max_rank) {
    fail("input ", name, " has the rank ", tensor.rank, ", but a rank is from 0 to ", max_rank);
  }
  Shape shape;
  shape.append(tensor.dims, tensor.dims + tensor.rank);
  if (checked_size(shape) == 0) return shape;
  if (tensor.data == nullptr) fail("the data of input ", name, " is null");
  if (reinterpret_cast<uintptr_t>(tensor.data) % element_alignment != 0) {
    fail("the data of input ", name, " is not aligned for its element type");
  }
  return shape;
}

ONNXCONV_SHARED View<std::string> Call::copy_strings(const onnxconv_string* strings,
                                                     const Shape& shape) const {
  Tensor<std::string> result = ctx.allocate<std::string>(shape);
  for (int64_t i = 0; i < result.size(); ++i) {
    if (strings[i].size > 0) result[i].assign(strings[i].data, strings[i].size);
  }
  return result;
}

// The text follows the elements in their own buffer, so that one owner frees both.
ONNXCONV_SHARED View<onnxconv_string> Call::point_to_strings(
    const View<std::string>& strings) const {
  int64_t bytes = 0;
  for (const std::string& text : strings) {
    bytes += std::ssize(text) + 1;
  }
  const int64_t count = strings.size() + ceil_div(bytes, sizeof(onnxconv_string));
  const Tensor<onnxconv_string> result = ctx.allocate_output<onnxconv_string>({count});
  char* next = reinterpret_cast<char*>(result.data() + strings.size());
  for (int64_t i = 0; i < strings.size(); ++i) {
    result[i] = {next, strings[i].size()};
    next = std::copy_n(strings[i].c_str(), strings[i].size() + 1, next);
  }
  return result.part(0, strings.shape());
}

ONNXCONV_SHARED void Call::hand_over(onnxconv_tensor& output, const Shape& shape, const void* data,
                                     Buffer buffer) {
  output.rank = shape.size();
  std::copy(shape.begin(), shape.end(), output.dims);
  output.data = data;
  output.owner = std::move(buffer).to_handle();
}

ONNXCONV_SHARED onnxconv_model* load_file(const Definition& definition, const char* path,
                                          Loading loading, onnxconv_error* error) {
  return guarded(
      error, [&] { return new onnxconv_model{&definition, definition.from_file(path, loading)}; });
}

ONNXCONV_SHARED onnxconv_model* load_memory(const Definition& definition, const void* bytes,
                                            size_t size, onnxconv_error* error) {
  return guarded(error, [&] {
    if (bytes == nullptr) fail("the weights are null");
    const std::span weights(static_cast<const std::byte*>(bytes), size);
    return new onnxconv_model{&definition, definition.from_memory(weights)};
  });
}

ONNXCONV_SHARED bool read_metadata(const Definition& definition, size_t index,
                                   onnxconv_metadata* entry) try {
  const std::span entries = definition.metadata().entries;
  if (index >= entries.size() || entry == nullptr) return false;
  const auto& [key, text] = entries[index];
  *entry = {{key.data(), key.size()}, {text.data(), text.size()}};
  return true;
} catch (const std::exception&) {  // No build of the model suits this processor.
  return false;
}

ONNXCONV_SHARED const char* type_of(const Definition& definition, const onnxconv_port* port) {
  size_t index = 0;
  for (const std::span ports : {definition.inputs, definition.outputs}) {
    for (const onnxconv_port& each : ports) {
      if (&each == port) return definition.types[index];
      ++index;
    }
  }
  return nullptr;
}

ONNXCONV_SHARED onnxconv_api common_table(const Definition& definition) {
  return {.version = ONNXCONV_C_API_VERSION,
          .name = definition.name,
          .input_count = definition.inputs.size(),
          .inputs = definition.inputs.data(),
          .output_count = definition.outputs.size(),
          .outputs = definition.outputs.data(),
          .load_file = nullptr,
          .load_memory = nullptr,
          .destroy_model = destroy_model,
          .create_context = create_context,
          .destroy_context = destroy_context,
          .prepare = prepare,
          .run = run_without_state,
          .release = release,
          .map_file = nullptr,
          .trim = trim,
          .metadata = nullptr,

          .create_state = create_state,
          .copy_state = copy_state,
          .reset_state = reset_state,
          .destroy_state = destroy_state,
          .run_with_state = run_with_state,
          .type_of = nullptr};
}

}  // namespace onnxconv::c_api
