// Sums and maxima over the invocations that share a line, as vulkan_teams.hpp has arranged them.
// Every invocation of the workgroup must make the call, and each gets its own team's result.
#ifndef ONNXCONV_TEAMS_GLSL
#define ONNXCONV_TEAMS_GLSL

#include "onnxconv/kernels/vulkan_workgroup.glsl"

struct Teams {
  int lines, line_length, inner, members, workgroup;
};

// An invocation has the entries of its line from `first` up to `end`, at steps of Teams.members.
// Past the last line, it has none.
struct Member {
  int line, first, end;
  int start;  // the position of the line's first element
};

// How far apart in the workgroup the members of a team are.
int gap_in_team(Teams teams) { return teams.inner == 1 ? 1 : workgroup_size / teams.members; }

Member own_member(Teams teams) {
  const int in_group = workgroup_size / teams.members;
  const int team = teams.inner == 1 ? local_index() / teams.members : local_index() % in_group;
  const int line = group_index() * in_group + team;
  return Member(line, local_index() / gap_in_team(teams) % teams.members,
                line < teams.lines ? teams.line_length : 0,
                line / teams.inner * teams.line_length * teams.inner + line % teams.inner);
}

// Whether it is the one to write a result of the whole line.
bool leads(Teams teams, Member member) { return member.first == 0 && member.line < teams.lines; }

// A loop in which `i` is each of a member's entries, and `at` its position in the tensor.
#define FOR_OWN_ELEMENTS(teams, member, i, at)                                    \
  for (int i = member.first, at = member.start + i * teams.inner; i < member.end; \
       i += teams.members, at += teams.members * teams.inner)

float exchange(float x, int gap) {
  barrier();
  shared_results[local_index()] = x;
  barrier();
  return shared_results[local_index() ^ gap];
}

float team_sum(Teams teams, float x) {
  if (teams.members == workgroup_size) return workgroup_sum(x);
  for (int i = 1; i < teams.members; i *= 2) x += exchange(x, i * gap_in_team(teams));
  return x;
}

// It may pass over a NaN.
float team_max(Teams teams, float x) {
  if (teams.members == workgroup_size) return workgroup_max(x);
  for (int i = 1; i < teams.members; i *= 2) x = max(x, exchange(x, i * gap_in_team(teams)));
  return x;
}

#endif
