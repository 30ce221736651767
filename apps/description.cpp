#include "apps/description.hpp"

#include <onnx/onnx_pb.h>

#include <boost/locale/encoding_utf.hpp>

#include "core/import/importer.hpp"

namespace onnxconv::apps {
namespace {

namespace json = boost::json;

// JSON holds only valid UTF-8.
std::string valid(const std::string& text) { return boost::locale::conv::utf_to_utf<char>(text); }

json::array dims_of(const onnx::TensorShapeProto& shape) {
  json::array dims;
  for (const auto& dim : shape.dim()) {
    json::value& entry = dims.emplace_back(nullptr);
    if (dim.has_dim_value() && dim.dim_value() >= 0) entry = dim.dim_value();
    if (!dim.dim_param().empty()) entry = valid(dim.dim_param());
  }
  return dims;
}

}  // namespace

json::object metadata_of(const core::Model& model) {
  json::object entries;
  for (const auto& [key, text] : model.metadata) {
    entries.emplace(valid(key), valid(text));
  }
  return entries;
}

json::object describe_file(const core::Conversion& conversion, const core::Registry& registry) {
  json::array files;
  for (const std::filesystem::path& file : conversion.files()) {
    files.emplace_back(absolute(file).string());
  }
  for (const core::Plugin& plugin : registry.plugins()) {
    files.emplace_back(absolute(plugin.file).string());
  }
  const onnx::ModelProto& proto = conversion.importer().proto();
  json::object shapes;
  for (const auto* ports : {&proto.graph().input(), &proto.graph().output()}) {
    for (const onnx::ValueInfoProto& port : *ports) {
      const auto& tensor = port.type().tensor_type();
      if (tensor.has_shape()) shapes.emplace(valid(port.name()), dims_of(tensor.shape()));
    }
  }
  return {{"files", files},
          {"shapes", shapes},
          {"model", json::object{{"producer_name", valid(proto.producer_name())},
                                 {"graph_name", valid(proto.graph().name())},
                                 {"domain", valid(proto.domain())},
                                 {"description", valid(proto.doc_string())},
                                 {"graph_description", valid(proto.graph().doc_string())},
                                 {"version",
                                  proto.has_model_version() ? proto.model_version() : INT64_MAX}}}};
}

}  // namespace onnxconv::apps
