// What every shader starts with. The build supplies `#version 460` and the #include directive, so
// that one shader can include another.
#ifndef ONNXCONV_SHADER_GLSL
#define ONNXCONV_SHADER_GLSL

#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_arithmetic : require

// SignedZeroInfNanPreserve for 32 bits. Without it, a driver may assume that no NaN occurs.
spirv_execution_mode(capabilities = [4466], 4461, 32);
// RoundingModeRTE for 32 bits. Without it, a driver may round sums and products towards zero.
spirv_execution_mode(capabilities = [4467], 4462, 32);

layout(local_size_x_id = 0) in;

// `PARAMETERS { int count; float scale; } p;` mirrors the struct that the kernel dispatches with.
#define PARAMETERS layout(binding = 0, std430) uniform Parameters
// A tensor, as the array `name`. One binding may be declared several times, with other types.
#define WRITES(slot, type, name) \
  layout(binding = slot, std430) buffer name##_buffer { type name[]; }
#define READS(slot, type, name) \
  layout(binding = slot, std430) readonly buffer name##_buffer { type name[]; }

const int max_rank = 10;
const int workgroup_size = int(gl_WorkGroupSize.x);

#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)

// A dispatch is laid out in rows of workgroups, since an axis holds only 65,535.
int group_index() { return int(gl_WorkGroupID.y * 32768u + gl_WorkGroupID.x); }
int local_index() { return int(gl_LocalInvocationID.x); }
int global_index() { return group_index() * workgroup_size + local_index(); }

// Older releases of Mesa's software driver give an invocation 65,535 turns in all, and then end
// each loop after one. So on a software driver a last loop follows the shader's own `main`, and
// tells the host if it ends early.
layout(constant_id = 99) const bool watches_loops = false;
layout(binding = 33, std430) buffer LoopWatch { int turns; int was_cut_short; } loop_watch;

void shader_main();
void main() {
  shader_main();
  if (!watches_loops) return;
  const int wanted = loop_watch.turns;
  int turns = 0;
  while (turns < wanted) ++turns;
  if (turns != wanted) loop_watch.was_cut_short = 1;
}
#define main shader_main

#endif
