// Names for new nodes and values.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace onnx {
class GraphProto;
}

namespace onnxconv::driver::quantize {

/// Makes names that are not taken yet.
class NameMaker {
 public:
  void take(const std::string& name) { taken_.insert(name); }
  std::string make(const std::string& wanted);

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> tries_;
};

/// The values that a graph itself defines.
std::vector<std::string> defined_in(const onnx::GraphProto& graph);

/// Those of the graph and of all its bodies are taken.
NameMaker value_names(onnx::GraphProto& main);
NameMaker node_names(onnx::GraphProto& main);

}  // namespace onnxconv::driver::quantize
