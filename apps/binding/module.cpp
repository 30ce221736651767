// The C API for Python. _model.py checks that a library's version has what is called.
#include <nanobind/nanobind.h>

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "apps/binding/libraries.hpp"
#include "apps/binding/values.hpp"

namespace onnxconv::python {
namespace {

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

// Calls a function that may fail, while other threads run.
template <class Function>
auto unlocked(const Function& function) {
  onnxconv_error error;  // NOLINT(cppcoreguidelines-pro-type-member-init): a failure sets it
  const auto result = [&] {
    const nb::gil_scoped_release release;
    return function(&error);
  }();
  if (!result) raise_error(error.message);
  return result;
}

// Calls that share one take turns.
struct State {
  State(const onnxconv_api& table, onnxconv_state* state)
      : api(table), handle(state, table.destroy_state) {}

  State* copy() {
    return new State(api, unlocked([&](onnxconv_error* error) {
                       const std::lock_guard lock(turn);
                       return api.copy_state(handle.get(), error);
                     }));
  }

  void reset() {
    const nb::gil_scoped_release release;
    const std::lock_guard lock(turn);
    api.reset_state(handle.get());
  }

  const onnxconv_api& api;
  Owned<onnxconv_state> handle;
  std::mutex turn;
};

// Releases what Python has not taken over.
struct Outputs {
  explicit Outputs(const onnxconv_api& table) : api(table), tensors(table.output_count) {}
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs() {
    for (onnxconv_tensor& tensor : tensors) {
      api.release(&tensor);
    }
  }

  const onnxconv_api& api;
  std::vector<onnxconv_tensor> tensors;
};

class Engine {
 public:
  // Without a path, it takes the embedded weights.
  Engine(const onnxconv_api& table, nb::handle weights, bool mapped, int32_t threads)
      : api_(table), model_(nullptr, api_.destroy_model), threads_(threads) {
    const char* path = weights.is_none() ? nullptr : nb::cast<nb::bytes>(weights).c_str();
    const auto load = mapped ? api_.map_file : api_.load_file;
    model_.reset(unlocked([&](onnxconv_error* error) { return load(path, error); }));
    idle_.push_back(take_context());
  }
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  nb::list ports(bool of_inputs) const {
    nb::list result;
    for (const onnxconv_port& port : of_inputs ? std::span(api_.inputs, api_.input_count)
                                               : std::span(api_.outputs, api_.output_count)) {
      nb::list dims;
      for (int32_t axis = 0; axis < port.rank; ++axis) {
        dims.append(port.dims[axis]);
      }
      const char* type = api_.version >= 5 ? api_.type_of(&port) : "";
      result.append(nb::make_tuple(port.name, port.element, port.rank, dims, type));
    }
    return result;
  }

  nb::list metadata() const {
    nb::list result;
    onnxconv_metadata entry{};
    for (size_t i = 0; api_.metadata(i, &entry); ++i) {
      result.append(nb::make_tuple(nb::bytes(entry.key.data, entry.key.size),
                                   nb::bytes(entry.text.data, entry.text.size)));
    }
    return result;
  }

  void trim() {
    for (const auto& context : idle_) {
      api_.trim(context.get());
    }
  }

  State* new_state() const {
    return new State(api_, unlocked([&](onnxconv_error* error) {
                       return api_.create_state(model_.get(), error);
                     }));
  }

  // `normalize(index, value)` gets each value that is no dense array of its input's type.
  nb::list call(const nb::tuple& values, State* state, nb::handle normalize) {
    Inputs inputs(values.size());
    for (size_t i = 0; i < values.size() && i < api_.input_count; ++i) {
      if (!inputs.borrow(i, api_.inputs[i].element, values[i]))
        inputs.take(i, normalize(i, values[i]));
    }
    Outputs outputs(api_);
    run(inputs.tensors, outputs.tensors, state);
    nb::list results;
    for (onnxconv_tensor& output : outputs.tensors) {
      results.append(to_python(output, api_.release));
    }
    return results;
  }

 private:
  // Python's lock guards the list. A forked child never meets a context that was in use.
  Owned<onnxconv_context> take_context() {
    if (idle_.empty()) {
      return {unlocked([&](onnxconv_error* error) {
                return api_.create_context(model_.get(), threads_, error);
              }),
              api_.destroy_context};
    }
    Owned<onnxconv_context> context = std::move(idle_.back());
    idle_.pop_back();
    return context;
  }

  void run(std::span<const onnxconv_tensor> in, std::span<onnxconv_tensor> out, State* state) {
    const auto put_back = [this](onnxconv_context* used) {
      idle_.emplace_back(used, api_.destroy_context);
    };
    const std::unique_ptr<onnxconv_context, decltype(put_back)> context(take_context().release(),
                                                                        put_back);
    unlocked([&](onnxconv_error* error) {
      if (state == nullptr)
        return api_.run(context.get(), in.data(), in.size(), out.data(), out.size(), error);
      const std::lock_guard lock(state->turn);
      return api_.run_with_state(context.get(), state->handle.get(), in.data(), in.size(),
                                 out.data(), out.size(), error);
    });
  }

  const onnxconv_api& api_;
  Owned<onnxconv_model> model_;
  int32_t threads_;
  std::vector<Owned<onnxconv_context>> idle_;
};

}  // namespace
}  // namespace onnxconv::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace onnxconv::python;
  // A model that a program holds until it ends is no leak.
  nb::set_leak_warnings(false);
  module.def("set_dtypes", set_dtypes);
  nb::class_<onnxconv_api>(module, "Table").def_ro("version", &onnxconv_api::version);
  module.def("load_library", load_library, nb::rv_policy::reference);
  nb::class_<State>(module, "State").def("copy", &State::copy).def("reset", &State::reset);
  nb::class_<Engine>(module, "Engine")
      .def(nb::init<const onnxconv_api&, nb::handle, bool, int32_t>(), nb::arg(), nb::arg().none(),
           nb::arg(), nb::arg())
      .def("ports", &Engine::ports)
      .def("metadata", &Engine::metadata)
      .def("trim", &Engine::trim)
      .def("new_state", &Engine::new_state)
      .def("call", &Engine::call, nb::arg(), nb::arg().none(), nb::arg());
}
