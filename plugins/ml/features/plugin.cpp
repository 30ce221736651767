#include "entries.hpp"

namespace features {

Value required_list(const Node& node, std::initializer_list<std::string_view> names) {
  if (const Value found = one_attribute_of(node, names)) return reshaped(found, {length(found)});
  std::string listed;
  for (const std::string_view name : names) {
    listed += listed.empty() ? "" : " or ";
    listed += name;
  }
  fail("it needs the attribute ", listed);
}

}  // namespace features

ONNXCONV_PLUGIN("features", features::column_ops(), features::encoder_ops(), features::map_ops());
