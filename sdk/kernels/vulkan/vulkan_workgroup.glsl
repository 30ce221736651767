// Sums and maxima over a workgroup, for subgroups of any size. Every invocation must make the call,
// and each gets the result.
#ifndef ONNXCONV_WORKGROUP_GLSL
#define ONNXCONV_WORKGROUP_GLSL

#include "onnxconv/kernels/vulkan_shader.glsl"

shared float shared_results[gl_WorkGroupSize.x];

void share_subgroup_result(float result) {
  barrier();  // the last call may still be reading
  if (subgroupElect()) shared_results[gl_SubgroupID] = result;
  barrier();
}

float workgroup_sum(float x) {
  share_subgroup_result(subgroupAdd(x));
  float sum = shared_results[0];
  for (uint i = 1; i < gl_NumSubgroups; ++i) sum += shared_results[i];
  return sum;
}

// It may pass over a NaN.
float workgroup_max(float x) {
  share_subgroup_result(subgroupMax(x));
  float largest = shared_results[0];
  for (uint i = 1; i < gl_NumSubgroups; ++i) largest = max(largest, shared_results[i]);
  return largest;
}

#endif
