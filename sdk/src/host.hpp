// The SDK's side of the C interface.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/abi.h"
#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk::detail {

const oc_host& host_table();
oc_session* session();

/// Unwinds the plugin if the host has failed.
void check_session();

/// Calls a function of the host for the current session.
template <class Function, class... Arguments>
auto host(Function oc_host::* function, Arguments... arguments) {
  if constexpr (std::is_void_v<std::invoke_result_t<Function, oc_session*, Arguments...>>) {
    (host_table().*function)(session(), arguments...);
    check_session();
  } else {
    const auto result = (host_table().*function)(session(), arguments...);
    check_session();
    return result;
  }
}

/// Asks the host to fill an info struct.
template <class Info, class Subject>
Info info(void (*oc_host::*function)(oc_session*, Subject, Info*), Subject subject) {
  Info result{};
  result.size = sizeof(result);
  host(function, subject, &result);
  return result;
}

inline oc_text to_text(std::string_view text) { return {text.data(), text.size()}; }
inline std::string from_text(oc_text text) { return {text.data, text.data + text.size}; }

/// The host's `compose`.
Code compose(int32_t term, const std::vector<Code>& parts);

/// Borrows the type's dims.
oc_type to_raw(const Type& type);
Type from_raw(const oc_type& type);
std::vector<oc_value*> to_handles(const Values& values);
Values from_handles(oc_value* const* handles, size_t count);
Body to_body(oc_graph* graph);

}  // namespace onnxconv::sdk::detail
