#include "core/import/node_order.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/error.hpp"
#include "core/ir/order.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

using Names = std::vector<const std::string*>;

void add_captures(const onnx::GraphProto& graph, Names& captures) {
  std::unordered_set<std::string_view> own;
  Names read;
  for (const auto& input : graph.input()) {
    own.insert(input.name());
  }
  for (const auto& initializer : graph.initializer()) {
    own.insert(initializer.name());
  }
  for (const auto& node : graph.node()) {
    own.insert(node.output().begin(), node.output().end());
    std::ranges::copy(names_read_by(node), std::back_inserter(read));
  }
  for (const auto& output : graph.output()) {
    read.push_back(&output.name());
  }
  std::ranges::copy_if(read, std::back_inserter(captures),
                       [&](const std::string* name) { return own.insert(*name).second; });
}

}  // namespace

Names names_read_by(const onnx::NodeProto& node) {
  Names names;
  for (const std::string& input : node.input()) {
    names.push_back(&input);
  }
  for (const auto& attribute : node.attribute()) {
    if (attribute.has_g()) add_captures(attribute.g(), names);
  }
  return names;
}

std::map<std::string, const onnx::GraphProto*> only_readers(const onnx::GraphProto& graph,
                                                            const std::vector<std::string>& kept) {
  std::map<std::string, const onnx::GraphProto*> readers;
  const auto note = [&](const std::string& name, const onnx::GraphProto* body) {
    const onnx::GraphProto*& reader = readers.try_emplace(name, body).first->second;
    if (reader != body) reader = nullptr;
  };
  for (const onnx::NodeProto& node : graph.node()) {
    for (const auto& attribute : node.attribute()) {
      Names captures;
      if (attribute.has_g()) add_captures(attribute.g(), captures);
      for (const std::string* name : captures) {
        note(*name, &attribute.g());
      }
    }
  }
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& name : node.input()) {
      readers.erase(name);
    }
  }
  for (const auto& output : graph.output()) {
    readers.erase(output.name());
  }
  std::erase_if(readers, [&](const auto& entry) {
    return entry.second == nullptr || std::ranges::count(kept, entry.first) > 0;
  });
  return readers;
}

std::vector<const onnx::NodeProto*> needed_nodes(
    const std::vector<const onnx::NodeProto*>& nodes, const std::vector<std::string>& outputs,
    const std::function<bool(const std::string&)>& is_given) {
  std::unordered_map<std::string_view, size_t> producers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i]->output()) {
      if (name.empty() || is_given(name)) continue;
      if (!producers.emplace(name, i).second) refuse("the value {} is defined twice", quote(name));
    }
  }
  const auto add_producer = [&](const std::string& name, std::vector<size_t>& list) {
    if (const auto found = producers.find(name); found != producers.end()) {
      list.push_back(found->second);
    }
  };
  std::vector<std::vector<size_t>> needs(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string* name : names_read_by(*nodes[i])) {
      add_producer(*name, needs[i]);
    }
  }
  std::vector<size_t> roots;
  for (const std::string& name : outputs) {
    add_producer(name, roots);
  }
  Order order = topological_order(needs, roots);
  if (order.cycle) {
    const onnx::NodeProto& node = *nodes[*order.cycle];
    refuse("the graph has a cycle: the value {} ({}) depends on itself. Export the model again",
           quote(node.output(0)), quote(node.op_type()));
  }
  // The file's order is the order in which the model's author wrote it.
  std::ranges::sort(order.items);
  std::vector<const onnx::NodeProto*> sorted;
  for (const size_t index : topological_order(needs, order.items).items) {
    sorted.push_back(nodes[index]);
  }
  return sorted;
}

}  // namespace onnxconv::core
