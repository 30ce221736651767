// Sums and maxima over a workgroup, for subgroups of any size. Every invocation must make the call,
// and each gets the result.
#ifndef ONNXCONV_WORKGROUP_GLSL
#define ONNXCONV_WORKGROUP_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

shared float subgroup_results[gl_WorkGroupSize.x];

void share_subgroup_result(float result) {
  barrier();  // the last call may still be reading
  if (subgroupElect()) subgroup_results[gl_SubgroupID] = result;
  barrier();
}

float workgroup_sum(float x) {
  share_subgroup_result(subgroupAdd(x));
  float sum = subgroup_results[0];
  for (uint i = 1; i < gl_NumSubgroups; ++i) sum += subgroup_results[i];
  return sum;
}

// It may pass over a NaN.
float workgroup_max(float x) {
  share_subgroup_result(subgroupMax(x));
  float largest = subgroup_results[0];
  for (uint i = 1; i < gl_NumSubgroups; ++i) largest = max(largest, subgroup_results[i]);
  return largest;
}

#endif
