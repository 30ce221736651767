#include "core/import/module_path.hpp"

#include <onnx/onnx_pb.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

namespace onnxconv::core {
namespace {

// PyTorch's dynamo exporter writes ['', 'encoder', 'encoder.layer.0', 'linear_3']: each module by
// its full name, and then the node.
std::vector<std::string> from_name_scopes(const std::string& list) {
  std::vector<std::string> pieces;
  boost::split(pieces, list, boost::is_any_of("'"));
  std::vector<std::string> path;
  std::string outer;
  for (size_t i = 1; i + 3 < pieces.size(); i += 2) {
    const std::string& full = pieces[i];
    path.push_back(full.starts_with(outer + ".") ? full.substr(outer.size() + 1) : full);
    outer = full;
  }
  return path;
}

// The TorchScript exporter and TensorFlow write /encoder/layer.0/MatMul.
std::vector<std::string> from_name(const std::string& name) {
  std::vector<std::string> path;
  boost::split(path, name.substr(0, name.find(';')), boost::is_any_of("/"));
  path.pop_back();
  // ONNX Runtime's inliner puts If_0_then_branch__Inline_0__ before the names of a body.
  std::erase_if(path, [](const std::string& module) { return module.ends_with("__"); });
  return path;
}

}  // namespace

std::vector<std::string> module_path(const onnx::NodeProto& node) {
  constexpr size_t deepest = 12;
  std::vector<std::string> path = from_name(node.name());
  for (const auto& entry : node.metadata_props()) {
    if (entry.key() == "pkg.torch.onnx.name_scopes") path = from_name_scopes(entry.value());
  }
  std::erase(path, "");
  path.resize(std::min(path.size(), deepest));
  return path;
}

}  // namespace onnxconv::core
