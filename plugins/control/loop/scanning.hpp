// What both forms of Scan share. The inputs are states and then the tensors to scan. The body takes
// the states and a step of each of those tensors, and gives the states and a step of each scan
// output.
#pragma once

#include <utility>
#include <vector>

#include "iteration.hpp"

namespace loop {

/// An axis that a loop runs along.
struct Track {
  int64_t axis;
  bool reverse;
};

/// A node's inputs by role, and a track for each tensor that it scans or collects.
struct Layout {
  Values states;
  Values scanned;
  std::vector<Track> input_tracks;
  std::vector<Track> output_tracks;
};

Layout read_layout(const Node& node);

/// The sizes of axes that must agree, as inference and the code see them.
class CommonLength {
 public:
  void add(Value value, int64_t axis) { axes_.emplace_back(value, axis); }

  Dim dim() const;
  /// Declares a variable for the length, unless a dim expresses it.
  Code declare(Emitter& code, const char* name) const;

 private:
  std::vector<std::pair<Value, int64_t>> axes_;
};

/// The type of one step of a tensor that is scanned along `axis`.
Type step_type(const Type& whole, int64_t axis);

/// Opens a loop that counts up to `length`, and gives its variable.
Code open_count(Emitter& code, const char* name, const Code& length);

/// Writes the loop over `length` steps of the tensors `scanned`.
void write_steps(Emitter& code, const Layout& layout, const std::vector<Code>& scanned,
                 const Code& length, const std::vector<Carried>& states,
                 const std::vector<Collector>& collectors);

}  // namespace loop
