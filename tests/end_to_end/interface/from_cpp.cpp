// Uses a model in each way that its header offers, and prints what it finds as JSON.
#include <array>
#include <cstdio>
#include <exception>
#include <iomanip>
#include <iostream>
#include <string>
#include <thread>
#include <type_traits>
#include <vector>

#include "lookup.hpp"
#include "onnxconv/runtime/matrix.hpp"

namespace {

using onnxconv::Context;
using onnxconv::Shape;
using onnxconv::Tensor;
using onnxconv::View;
using onnxconv::models::Lookup;
using Matrix = onnxconv::RowMajorMatrix<float>;

static_assert(!std::is_constructible_v<View<float>, Eigen::MatrixXf, Shape>);

// Enough rows for the product to be shared between threads.
constexpr int64_t batch = 200;

Tensor<float> scores(const Lookup& model, Context& ctx, const View<float>& offsets) {
  std::array<int64_t, batch> ids{};
  for (size_t i = 0; i < ids.size(); ++i) {
    ids[i] = static_cast<int64_t>(i % 10);
  }
  const std::vector<std::string> words{"word"};
  return model.forward(ctx, {ids, {batch}}, offsets, {words, {1}}).scores;
}

void print(const char* key, std::span<const float> numbers) {
  std::printf("\"%s\": [", key);
  for (size_t i = 0; i < numbers.size(); ++i) {
    std::printf("%s%.9g", i == 0 ? "" : ", ", static_cast<double>(numbers[i]));
  }
  std::printf("],\n");
}

template <class Work>
void print_failure(const char* key, const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    std::cout << std::quoted(key) << ": " << std::quoted(error.what()) << ",\n";
  }
}

// Each thread copies the model, calls it, and frees an output that another thread's context made.
void call_from_threads(const Lookup& model, const View<float>& offsets) {
  std::array<Tensor<float>, 4> results;
  Context main_ctx;
  std::vector<std::thread> threads;
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = scores(model, main_ctx, offsets);
    threads.emplace_back([&, i] {
      Context ctx(static_cast<int>(i % 3) + 1);
      for (int call = 0; call < 5; ++call) {
        results[i] = scores(Lookup(model), ctx, offsets);
      }
    });
  }
  for (size_t i = 0; i < results.size(); ++i) {
    threads[i].join();
    print(("thread_" + std::to_string(i)).c_str(), {results[i].begin(), results[i].end()});
  }
}

void use_matrices(const Lookup& model, const Matrix& offsets) {
  Context ctx;
  const Tensor<float> result = scores(model, ctx, onnxconv::view_of(offsets));
  const Eigen::MatrixXf column_major = onnxconv::as_matrix(result);
  print("column_major", {column_major.data(), static_cast<size_t>(column_major.size())});
  const View<float> column = onnxconv::view_of(column_major.col(3));
  print("column", {column.begin(), column.end()});
  const View<float> rows = onnxconv::view_of(offsets.middleRows(1, 2));
  print("rows", {rows.begin(), rows.end()});
  print_failure("block", [&] { onnxconv::view_of(offsets.leftCols(2)); });
  print_failure("strided", [&] { onnxconv::view_of(offsets.col(0)); });
}

// Loads the model and calls it in a buffer at an odd address, and gives the memory that this took.
size_t run_in_buffer(size_t size, const View<float>& offsets, std::span<float> destination) {
  std::vector<std::byte> buffer(size + 1);
  Context ctx{std::span(buffer).subspan(1)};
  const Lookup model(ctx, Lookup::embedded_weights());
  scores(model, ctx, offsets).copy_to(destination);
  return ctx.peak_memory();
}

void use_own_memory(const Lookup& model, const View<float>& offsets) {
  std::vector<float> mine(batch * 48);
  const size_t needed = run_in_buffer(size_t{1} << 22, offsets, mine);
  mine.assign(mine.size(), 0);
  run_in_buffer(needed, offsets, mine);
  print("in_buffer", mine);
  print_failure("small_buffer", [&] { run_in_buffer(needed - 128, offsets, mine); });
  print_failure("tiny_buffer", [&] { run_in_buffer(10, offsets, mine); });
  print_failure("destination", [&] { run_in_buffer(needed, offsets, std::span(mine).first(5)); });

  Context ctx;
  ctx.reserve(needed);
  const size_t reserved = ctx.peak_memory();
  scores(model, ctx, offsets);
  std::printf("\"growth_after_reserve\": %zu", ctx.peak_memory() - reserved);
}

}  // namespace

int main() {
  Matrix offsets(batch, 64);
  for (Eigen::Index i = 0; i < offsets.size(); ++i) {
    offsets(i / 64, i % 64) = static_cast<float>(i % 17) / 8 - 1;
  }
  const Lookup model;
  model.touch_weights();
  const std::span<const std::byte> weights = Lookup::embedded_weights();
  std::printf("{");
  print_failure("short_weights", [&] { return Lookup(weights.first(weights.size() - 1)); });
  print_failure("moved_weights", [&] { return Lookup(weights.subspan(8)); });
  print_failure("short_vector", [] { return View<float>(std::vector<float>(5), {2, 3}); });
  call_from_threads(model, onnxconv::view_of(offsets));
  use_matrices(model, offsets);
  use_own_memory(model, onnxconv::view_of(offsets));
  std::printf("}\n");
}
