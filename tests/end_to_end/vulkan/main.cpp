// program WEIGHTS SCENE: uses a model on Vulkan as docs/vulkan.md shows, and prints what it gets.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "net.hpp"
#include "own_device.hpp"

namespace {

namespace vulkan = onnxconv::vulkan;
using onnxconv::models::Net;

constexpr std::array<int64_t, 3> ids{3, 1, 4};
const onnxconv::View<int64_t> input(ids, {3});

void print(const onnxconv::View<float>& tensor) {
  std::printf("y");
  for (const float number : tensor) {
    std::printf(" %.9g", number);
  }
  std::puts("");
}

void attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    std::printf("error %s\n", error.what());
  }
}

onnxconv::Tensor<float> first_call(const Net& model) {
  onnxconv::Context ctx;
  Net::State state;
  return model.forward(ctx, state, input).y;
}

void from_host(const std::string& weights) {
  const Net model(weights);
  onnxconv::Context ctx;
  Net::State state;
  for (int call = 0; call < 3; ++call) {
    print(model.forward(ctx, state, input).y);
  }
}

// The third call is made twice, from a copy of the state.
void on_device(const std::string& weights) {
  const Net model(weights);
  vulkan::Context ctx(model.device());
  const vulkan::Tensor<int64_t> there = ctx.upload(input);
  Net::State state;
  const vulkan::Tensor<float> first = model.forward(ctx, state, there).y;
  const vulkan::Tensor<float> second = model.forward(ctx, state, there).y;
  Net::State copy = state;
  model.forward(ctx, state, ctx.upload_later(input.part(1, {2})));
  for (const auto& y : {first, second, model.forward(ctx, copy, there).y}) {
    print(ctx.download(y));
  }
}

// The first call's rows reach a new state through the host, and through another context.
void seeded(const std::string& weights) {
  const Net model(weights);
  onnxconv::Context host;
  vulkan::Context ctx(model.device());
  Net::State first;
  Net::State second;
  model.forward(host, first, input);
  second.past = ctx.upload(ctx.download(first.past));
  print(model.forward(host, second, input).y);
}

// These are older than the driver, and so end after its own globals.
std::optional<Net> global_model;
std::optional<vulkan::Context> global_context;
Net::State global_state;

void globals(const std::string& weights) {
  const Net& model = global_model.emplace(weights);
  vulkan::Context& ctx = global_context.emplace(model.device());
  print(ctx.download(model.forward(ctx, global_state, ctx.upload(input)).y));
  ctx.upload_later(input);
  static const Net local(weights);
  print(first_call(local));
}

void warm(const std::string& weights) {
  const Net model(weights);
  for (int call = 0; call < 3; ++call) {
    std::puts("call");
    first_call(model);
  }
}

void own_device(const std::string& weights) {
  const OwnDevice own = make_own_device(ids);
  const Net model(vulkan::Device(own.handles), weights);
  vulkan::Context ctx(model.device());
  Net::State state;
  const vulkan::View<int64_t> borrowed = ctx.borrow<int64_t>(own.numbers, {3});
  print(ctx.download(model.forward(ctx, state, borrowed).y));
  const Net other(weights);
  attempt([&] { other.forward(ctx, state, borrowed); });
  onnxconv::Context host;
  attempt([&] { other.forward(host, state, input); });
}

void threads(const std::string& weights) {
  const Net model(weights);
  std::array<onnxconv::Tensor<float>, 4> results;
  std::vector<std::thread> callers;
  for (onnxconv::Tensor<float>& result : results) {
    callers.emplace_back([&] {
      for (int call = 0; call < 20; ++call) {
        result = first_call(model);
      }
    });
  }
  for (size_t i = 0; i < callers.size(); ++i) {
    callers[i].join();
    print(results[i]);
  }
}

void bad_index(const std::string& weights) {
  const Net model(weights);
  onnxconv::Context ctx;
  Net::State state;
  const std::array<int64_t, 2> bad{1, -11};
  attempt([&] { model.forward(ctx, state, onnxconv::View<int64_t>(bad, {2})); });
  attempt([&] { model.forward(ctx, state, input); });
  state.reset();
  print(model.forward(ctx, state, input).y);
}

// The fault comes and goes, and then a model works again.
void passing_fault(const std::string& weights, const char* fault) {
  const Net model(weights);
  setenv("FAULT", fault, 1);
  attempt([&] { first_call(model); });
  unsetenv("FAULT");
  attempt([&] { print(first_call(model)); });
  print(first_call(Net(weights)));
}

void pipeline_cache(const std::string& weights) {
  std::vector<std::byte> bytes;
  for (int run = 0; run < 3; ++run) {
    const vulkan::Device device = vulkan::Device::preferred();
    if (run == 2) bytes.at(3) ^= std::byte{1};
    device.load_pipeline_cache(bytes);
    print(first_call(Net(device, weights)));
    bytes = device.pipeline_cache();
  }
}

// The bytes that the device holds: at first, after a large call, and after `trim`.
void memory(const std::string& weights) {
  const Net model(weights);
  const auto report = [&] {
    std::printf("bytes %lld\n", static_cast<long long>(model.device().counts().bytes));
  };
  report();
  onnxconv::Context ctx;
  for (const int64_t count : {1'000'000, 3}) {
    const std::vector<int64_t> many(static_cast<size_t>(count));
    for (int call = 0; call < (count > 3 ? 1 : 70); ++call) {
      Net::State state;
      model.forward(ctx, state, onnxconv::View<int64_t>(many, {count}));
    }
    report();
  }
  model.device().trim();
  report();
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, std::function<void(const std::string&)>> scenes{
      {"from_host", from_host},
      {"on_device", on_device},
      {"seeded", seeded},
      {"globals", globals},
      {"warm", warm},
      {"own_device", own_device},
      {"threads", threads},
      {"bad_index", bad_index},
      {"no_memory", [](const std::string& weights) { passing_fault(weights, "memory"); }},
      {"lost", [](const std::string& weights) { passing_fault(weights, "lost"); }},
      {"pipeline_cache", pipeline_cache},
      {"memory", memory}};
  if (count != 3) return 2;
  attempt([&] { scenes.at(arguments[2])(arguments[1]); });
}
