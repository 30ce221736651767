// A team finds the largest element of its line, sums the powers, and writes the results.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_math.glsl"
#include "onnxconv/kernels/vulkan_teams.glsl"

const int soft = 0, logarithmic = 1, hard = 2;
layout(constant_id = 1) const int kind = soft;

PARAMETERS { Teams teams; } p;
WRITES(1, float, result);
READS(2, float, x);

void write_shares(Member member, float largest) {
  float sum = 0;
  FOR_OWN_ELEMENTS(p.teams, member, i, at) sum += math_exp(x[at] - largest);
  sum = team_sum(p.teams, sum);
  FOR_OWN_ELEMENTS(p.teams, member, i, at) result[at] = divide(math_exp(x[at] - largest), sum);
}

// One power of 1 stays out of the sum, since it would round away the digits of the others.
void write_logarithms(Member member, float largest) {
  float sum = 0;
  float ties = 0;
  FOR_OWN_ELEMENTS(p.teams, member, i, at) {
    precise const float shifted = x[at] - largest;
    sum += shifted == 0 ? 0 : math_exp(shifted);
    ties += shifted == 0 ? 1 : 0;
  }
  precise const float others = team_sum(p.teams, sum) + (team_sum(p.teams, ties) - 1);
  const float logarithm = math_log1p(others);
  FOR_OWN_ELEMENTS(p.teams, member, i, at) {
    precise const float difference = (x[at] - largest) - logarithm;
    result[at] = difference;
  }
}

// The least of a team's entries. Ordinary floats are in the order of their bits, and so hold more
// numbers exactly than a conversion would.
int team_first(int entry) {
  const int top = 0x7f000000;
  return top - floatBitsToInt(team_max(p.teams, intBitsToFloat(top - entry)));
}

void write_mark(Member member, float largest) {
  int first_nan = member.end;
  int first_largest = member.end;
  FOR_OWN_ELEMENTS(p.teams, member, i, at) {
    if (isnan(x[at])) first_nan = min(first_nan, i);
    if (x[at] == largest) first_largest = min(first_largest, i);
  }
  first_nan = team_first(first_nan);
  first_largest = team_first(first_largest);
  const int marked = first_nan < member.end ? first_nan : first_largest;
  FOR_OWN_ELEMENTS(p.teams, member, i, at) result[at] = i == marked ? 1 : 0;
}

void main() {
  const Member member = own_member(p.teams);
  float largest = -INFINITY;
  FOR_OWN_ELEMENTS(p.teams, member, i, at) largest = max(largest, x[at]);
  largest = team_max(p.teams, largest);
  if (kind == soft) write_shares(member, largest);
  if (kind == logarithmic) write_logarithms(member, largest);
  if (kind == hard) write_mark(member, largest);
}
