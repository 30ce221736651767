#include "onnxconv/sdk/lowering.hpp"

#include <algorithm>
#include <span>

#include "host.hpp"
#include "onnxconv/sdk/expression.hpp"

namespace onnxconv::sdk {
namespace {

struct Registered {
  oc_lowering entry;
  Lowering how;
};

const Lowering& how_of(const void* data) { return *static_cast<const Lowering*>(data); }

int32_t call_supports(oc_session* session, oc_node* node, const void* data) {
  bool serves = false;
  detail::guard(session, [&] { serves = how_of(data).supports(Node(node)); });
  return serves ? 1 : 0;
}

void call_emit(oc_session* session, oc_node* node, const void* data) {
  detail::guard(session, [&] {
    Emitter code(node);
    how_of(data).emit(code);
  });
}

uint64_t bits_of(const std::vector<size_t>& indices) {
  uint64_t bits = 0;
  for (const size_t index : indices) {
    bits |= index < 64 ? uint64_t{1} << index : 0;
  }
  return bits;
}

const oc_devices_extension* find_extension() {
  return static_cast<const oc_devices_extension*>(
      detail::host(&oc_host::extension, detail::to_text(OC_DEVICES_EXTENSION)));
}

template <class Function, class... Arguments>
auto ask(Function oc_devices_extension::* function, Arguments... arguments) {
  const oc_devices_extension* devices = find_extension();
  require(devices != nullptr, "this onnxconv knows no devices: upgrade it");
  const auto result = (devices->*function)(detail::session(), arguments...);
  detail::check_session();
  return result;
}

}  // namespace

Entries lowering(const char* device, const char* op, const Lowering& how) {
  const auto kept = std::make_shared<Registered>(Registered{{}, how});
  kept->entry = {.size = sizeof(oc_lowering),
                 .device = device,
                 .op = op,
                 .host_inputs = bits_of(how.host_inputs),
                 .host_outputs = bits_of(how.host_outputs),
                 .data = &kept->how,
                 .supports = how.supports != nullptr ? call_supports : nullptr,
                 .emit = how.emit != nullptr ? call_emit : nullptr};
  Entries entries;
  entries.lowerings.emplace_back(kept, &kept->entry);
  return entries;
}

Entries target(const oc_target& description) {
  Entries entries;
  entries.targets.push_back(std::make_shared<oc_target>(description));
  return entries;
}

bool computes_in_float32(const Node& node) {
  const auto serves = [](Value value) {
    return !value || value.element() == Element::float32 || !is_float(value.element());
  };
  return std::ranges::all_of(node.inputs(), serves) &&
         std::ranges::all_of(node.outputs(), serves) && node.output() &&
         node.output().element() == Element::float32;
}

std::string target_device() {
  return find_extension() != nullptr ? detail::from_text(ask(&oc_devices_extension::target)) : "";
}

bool is_on_device(const Node& node) {
  return find_extension() != nullptr &&
         ask(&oc_devices_extension::is_on_device, node.handle()) != 0;
}

Code add_shader(std::string_view name, std::string_view text) {
  return Code::raw(detail::from_text(
      ask(&oc_devices_extension::add_shader, detail::to_text(name), detail::to_text(text))));
}

std::string kernel_text(std::string_view file) {
  return detail::from_text(ask(&oc_devices_extension::kernel_text, detail::to_text(file)));
}

std::vector<std::string> formula_steps(const Expression& expression) {
  size_t count = 0;
  const oc_text* first =
      ask(&oc_devices_extension::formula_steps, detail::to_text(expression.text), &count);
  std::vector<std::string> steps;
  for (const oc_text step : std::span(first, count)) {
    steps.push_back(detail::from_text(step));
  }
  return steps;
}

}  // namespace onnxconv::sdk
