// Uses a generated model as its header promises, and prints what it finds as JSON.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <thread>
#include <vector>

#include "../allocations/allocations.hpp"
#include "net.hpp"

namespace {

using onnxconv::Context;
using onnxconv::View;
using onnxconv::models::Net;

Net::Outputs run(const Net& model, Context& ctx, const std::vector<float>& pixels) {
  const bool flip = false;
  return model.forward(ctx, View<float>(pixels, {2, 3, 18, 22}), View<bool>(&flip, {}));
}

void print(const char* name, const View<float>& tensor) {
  std::printf("\"%s\": [", name);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    std::printf("%s%.9g", i == 0 ? "" : ", ", static_cast<double>(tensor[i]));
  }
  std::printf("],\n");
}

int count_allocations(const Net& model, Context& ctx, const std::vector<float>& pixels) {
  const int before = allocations;
  run(model, ctx, pixels);
  return allocations - before;
}

void report(const Net& model) {
  std::vector<float> pixels(size_t{2} * 3 * 18 * 22);
  for (size_t i = 0; i < pixels.size(); ++i) {
    pixels[i] = static_cast<float>(i % 17) / 8 - 1;
  }
  // These outputs outlive their contexts, which share the model.
  Net::Outputs alone;
  Net::Outputs threaded;
  std::thread other([&] {
    Context ctx(2);
    threaded = run(model, ctx, pixels);
  });
  {
    Context ctx;
    alone = run(model, ctx, pixels);
    run(model, ctx, std::vector<float>(pixels.size()));
  }
  other.join();

  Context ctx;
  const int cold = count_allocations(model, ctx, pixels);
  const int warm = count_allocations(model, ctx, pixels);
  std::printf("{");
  print("tokens", alone.tokens);
  print("pooled", alone.pooled);
  print("threaded_tokens", threaded.tokens);
  std::printf("\"cold_allocations\": %d, \"warm_allocations\": %d}\n", cold, warm);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    report(Net(count > 1 ? arguments[1] : ""));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
