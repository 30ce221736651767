// Attention for one query, as in decoding. Each invocation scores a key of its own. Then `width`
// invocations share each row of the values, and the workgroup takes several rows at a time.
#include "onnxconv/kernels/vulkan_shader.glsl"
#include "onnxconv/kernels/vulkan_attention.glsl"
#include "onnxconv/kernels/vulkan_workgroup.glsl"

shared float weights[workgroup_size];
shared vec4 partial_results[workgroup_size];

float product_with(Task task, int key) {
  const int query_row = task.query_row + task.first_query * p.query.stride;
  const int key_row = task.key_row + key * p.key.stride;
  vec4 sums = vec4(0);
  for (int column = 0; column < p.size; column += 4) {
    sums += read_query(query_row, column) * read_key(key_row, column);
  }
  return (sums.x + sums.y) + (sums.z + sums.w);
}

void main() {
  const Task task = own_task(1);
  const Query query = query_at(task, task.first_query);
  const int column = task.first_column + local_index() % width * 4;
  Softmax softmax = start_softmax(task, local_index() == 0);
  vec4 mixed = vec4(0);
  for (int first = query.first_key; first < query.end_key; first += workgroup_size) {
    const int key = first + local_index();
    const float score = score_of(query, key, key < query.end_key ? product_with(task, key) : 0);
    mixed *= raise(softmax, workgroup_max(score));
    weights[local_index()] = weigh(softmax, score);
    barrier();
    const int count = min(workgroup_size, query.end_key - first);
    for (int i = local_index() / width; i < count; i += workgroup_size / width) {
      mixed += weights[i] * read_value(task.value_row + (first + i) * p.value.stride, column);
    }
  }
  const float sum = workgroup_sum(softmax.sum);
  partial_results[local_index()] = mixed;
  barrier();
  if (local_index() >= width) return;
  for (int i = local_index() + width; i < workgroup_size; i += width) mixed += partial_results[i];
  write_result(task, query.position, column, mixed, sum);
}
