// A list of lines as steps: the lines of one node, with its bodies.
#pragma once

#include <vector>

#include "core/emit/program.hpp"

namespace onnxconv::core {

/// The lines from `begin` up to `end`.
struct Range {
  size_t begin = 0;
  size_t end = 0;
};

struct Step {
  Range lines;
  const Node* node = nullptr;
};

/// The runs of lines in a step that the nodes of its bodies wrote. `forward` is a step without a
/// node, whose checks and return lie outside its bodies.
std::vector<Range> bodies_of(const Lines& lines, const Step& step);

/// The steps in such a body of `owner`.
std::vector<Step> steps_of(const Lines& lines, Range body, const Node* owner);

/// The node itself or one around it, whichever lies directly in a body of `owner`, or null.
const Node* enclosing(const Node* node, const Node* owner);

/// Calls `work` with the steps of each body in `forward`, the inner ones first. It may reorder
/// them.
void for_each_body(Lines& lines, const std::function<void(const std::vector<Step>&)>& work);

/// Puts the steps of a body into this order.
void reorder(Lines& lines, const std::vector<Step>& steps, const std::vector<size_t>& order);

/// Whether the place of a step among the others may matter to more than its readers.
bool is_pinned(const Step& step);

/// How many modules two paths have in common.
size_t common_depth(const Path& a, const Path& b);

/// Whether a line reads a learned weight of more than one axis.
bool has_matrix(const Program& program, const Line& line);

/// Where each value is defined and read in `forward`.
class Flow {
 public:
  explicit Flow(const Program& program);

  const Program& program() const { return program_; }
  const Lines& lines() const { return program_.forward; }
  /// The lines that read it, in order.
  const std::vector<size_t>& readers(size_t variable) const { return readers_[variable]; }
  /// The values that some lines read and do not define, and those that they define for later ones.
  std::vector<size_t> inputs(Range range) const;
  std::vector<size_t> results(Range range) const;

 private:
  const Program& program_;
  std::vector<std::vector<size_t>> readers_;
};

}  // namespace onnxconv::core
