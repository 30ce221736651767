// The user's samples, of which only one at a time is in memory.
#pragma once

#include <filesystem>
#include <vector>

#include "sdk/driver/quantize/program.hpp"

namespace onnxconv::driver::quantize {

/// They are ordered by their contents, so neither their names nor their format change the result.
/// The first ones are held out, and the others calibrate.
class Samples {
 public:
  /// Reads and checks each. Equal ones count once.
  Samples(const Settings& settings, const Converted& model);

  size_t size() const { return paths_.size(); }
  size_t held_out() const;
  std::string name(size_t index) const { return paths_[index].string(); }
  Data read(size_t index) const { return read_from(paths_[index]); }

 private:
  Data read_from(const std::filesystem::path& path) const;

  const Settings& settings_;
  const Converted& model_;
  std::vector<std::filesystem::path> paths_;
};

}  // namespace onnxconv::driver::quantize
