// A team finds the mean and the variance of some parts. Those are the elements in one block of a
// line of [outer, length, inner], or else all the blocks of a set of lines.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_math.glsl"
#include "onnxconv/kernels/vulkan_teams.glsl"

layout(constant_id = 1) const bool merges = false;

PARAMETERS {
  Teams teams;
  int line_length;
  int inner;
  int block_length;
  int blocks;   // of a line
  int members;  // the lines of a set
} p;

WRITES(1, float, means);
WRITES(2, float, variances);
// The elements, or the moments of the blocks as [outer, blocks, inner].
READS(3, float, part_means);
READS(4, float, part_variances);

struct Part {
  float count, mean, variance;
};

int length_of(int block) { return min(p.block_length, p.line_length - block * p.block_length); }

Part element_of(int line, int i) {
  const int block = line / p.inner;
  const int row = block / p.blocks * p.line_length + block % p.blocks * p.block_length + i;
  return Part(1, part_means[row * p.inner + line % p.inner], 0);
}

Part block_of(int set, int i) {
  const int line = set * p.members + i % p.members;
  const int block = i / p.members;
  const int at = (line / p.inner * p.blocks + block) * p.inner + line % p.inner;
  return Part(length_of(block), part_means[at], part_variances[at]);
}

Part part_of(Member member, int i) {
  return merges ? block_of(member.line, i) : element_of(member.line, i);
}

void main() {
  Member member = own_member(p.teams);
  if (!merges) member.end = min(member.end, length_of(member.line / p.inner % p.blocks));
  const float count = float(merges ? p.members * p.line_length : member.end);
  float sum = 0;
  FOR_OWN_ELEMENTS(p.teams, member, i, at) {
    const Part part = part_of(member, i);
    sum += part.count * part.mean;
  }
  const float mean = divide(team_sum(p.teams, sum), count);
  float squares = 0;
  FOR_OWN_ELEMENTS(p.teams, member, i, at) {
    const Part part = part_of(member, i);
    precise const float deviation = part.mean - mean;
    squares += part.count * (part.variance + deviation * deviation);
  }
  const float variance = divide(team_sum(p.teams, squares), count);
  if (leads(p.teams, member)) {
    means[member.line] = mean;
    variances[member.line] = variance;
  }
}
