#include "onnxconv/sdk/weights.hpp"

#include "host.hpp"
#include "onnxconv/extensions.h"

namespace onnxconv::sdk {

Value as_weight(std::string_view name, Value constant) {
  const auto* weights = static_cast<const oc_weights_extension*>(
      detail::host(&oc_host::extension, detail::to_text(OC_WEIGHTS_EXTENSION)));
  if (constant && weights != nullptr) {
    weights->make_weight(detail::session(), constant.handle(), detail::to_text(name));
    detail::check_session();
  }
  return constant;
}

Value as_table(Value weight) {
  const auto* tables = static_cast<const oc_tables_extension*>(
      detail::host(&oc_host::extension, detail::to_text(OC_TABLES_EXTENSION)));
  if (weight && tables != nullptr) {
    tables->make_table(detail::session(), weight.handle());
    detail::check_session();
  }
  return weight;
}

Value one_attribute_of(const Node& node, std::initializer_list<std::string_view> names) {
  Value found;
  std::string_view found_name;
  for (const std::string_view name : names) {
    const auto value = node.get<Value>(name, {});
    if (length(value) == 0) continue;
    require(!found, "only one of the attributes ", found_name, " and ", name, " may be given");
    found = value;
    found_name = name;
  }
  return found;
}

}  // namespace onnxconv::sdk
