// Lays out a model's constants as a safetensors file in which each starts at a multiple of 64.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

class WeightsFile {
 public:
  /// Where a weight starts, and its shape there. Of a table, where the file says those.
  struct Place {
    size_t offset;
    std::vector<int64_t> shape;
  };

  /// Adds a constant, unless the file holds its elements already.
  Place add(const std::string& name, const Value& constant);

  /// Without the tables, which follow.
  size_t data_size() const { return size_; }
  bool has_tables() const { return !tables_.empty(); }
  /// The file's bytes, which point into this object and into the constants.
  std::vector<std::string_view> finish(std::string_view fingerprint);

 private:
  struct Stored {
    size_t offset;
    size_t size;
  };

  struct Table {
    std::string name;
    const Value* constant;
    /// Its offset, its rank and its dims.
    std::string* description;
  };

  void pad();
  Stored describe(const std::string& name, const Value& table);
  Stored store(const std::string& name, const Value& constant);
  void append(const std::string& name, std::string_view type, const std::vector<int64_t>& shape,
              std::string_view bytes);

  std::map<std::pair<const void*, size_t>, Stored> stored_;
  std::vector<Table> tables_;
  std::string entries_;
  std::vector<std::string_view> pieces_;
  std::deque<std::string> owned_;
  size_t size_ = 0;
};

}  // namespace onnxconv::core
