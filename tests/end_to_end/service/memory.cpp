// How much memory a long-running program keeps, and how much of it a call visits.
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <new>
#include <thread>

#include "scenarios.hpp"

namespace {

int64_t allocations = 0;

}  // namespace

// The arena's chunks come from this one.
void* operator new(size_t size, std::align_val_t alignment) {
  ++allocations;
  return std::aligned_alloc(static_cast<size_t>(alignment), size);
}

void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }

namespace {

constexpr int64_t huge = 100'000;
const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));

double resident_mb() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(page_size) / (1 << 20);
}

double address_space_mb() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * static_cast<double>(page_size) / (1 << 20);
}

int64_t page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

View<float> output_named(const Service::Outputs& outputs, const std::string& name) {
  if (name == "slices") return outputs.slices.at(0);
  return name == "slice" ? outputs.slice : name == "medium" ? outputs.medium : outputs.peak;
}

// Keeps an output of each of 100 calls, whose intermediate values take 4 MB each.
void keep_outputs(const Arguments& arguments) {
  const Service model(arguments[0]);
  const bool shares_context = arguments[2] == "one context";
  Context shared;
  call(model, shared, 4000);
  const double before = resident_mb();
  const double space_before = address_space_mb();
  std::vector<View<float>> kept;
  for (int i = 0; i < 100; ++i) {
    std::thread([&] {
      Context own;
      kept.push_back(output_named(call(model, shares_context ? shared : own, 4000), arguments[1]));
    }).join();
  }
  report("growth_mb", resident_mb() - before);
  report("address_space_mb", address_space_mb() - space_before);
  report("last", kept.front()[kept.front().size() - 1]);
}

// A tensor is freed after its context has gone, while its neighbour stays.
void free_late(const Arguments& /*arguments*/) {
  const double before = resident_mb();
  Tensor<float> large;
  Tensor<float> neighbour;
  {
    Context ctx;
    large = ctx.filled<float>({huge, 256}, 1);
    neighbour = ctx.filled<float>({10'000}, 2);
  }
  large = {};
  report("growth_mb", resident_mb() - before);
  report("first", neighbour[0]);
}

volatile std::sig_atomic_t visited_pages = 0;

void* page_of(const void* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) / page_size * page_size);
}

void count_visit(int /*signal*/, siginfo_t* info, void* /*context*/) {
  visited_pages = visited_pages + 1;
  if (mprotect(page_of(info->si_addr), page_size, PROT_READ | PROT_WRITE) != 0) std::abort();
}

// Counts the pages of kept outputs that a call touches, by taking the access to them away.
void visit_kept(const Arguments& arguments) {
  const Service model(arguments[0]);
  std::vector<std::byte> buffer(size_t{64} << 20);
  Context on_heap;
  Context in_buffer(buffer);
  Context& ctx = arguments[1] == "heap" ? on_heap : in_buffer;
  std::vector<Tensor<float>> kept(41'800);
  for (Tensor<float>& output : kept) {
    output = call(model, ctx, 1).peak;
  }
  // These leave holes that are too small for most tensors.
  for (size_t i = 0; arguments[2] == "every other" && i < kept.size(); i += 2) {
    kept[i] = {};
  }
  call(model, ctx, 1);

  struct sigaction action = {};
  action.sa_sigaction = count_visit;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  for (const Tensor<float>& output : kept) {
    if (output.present()) mprotect(page_of(output.data()), page_size, PROT_NONE);
  }
  call(model, ctx, 1);
  const int visited = visited_pages;
  for (const Tensor<float>& output : kept) {
    if (output.present()) mprotect(page_of(output.data()), page_size, PROT_READ | PROT_WRITE);
  }
  report("visited_pages", visited);
}

void call_often(const Service& model, Context& ctx, int calls) {
  for (int i = 0; i < calls; ++i) {
    call(model, ctx, 100);
  }
}

void one_huge_call(const Arguments& arguments) {
  const Service model(arguments[0]);
  const double before = resident_mb();
  Context ctx;
  call_often(model, ctx, std::stoi(arguments[1]));
  const Service::Outputs kept = call(model, ctx, huge);
  report("after_huge_mb", resident_mb() - before);
  call_often(model, ctx, 9);
  report("after_small_mb", resident_mb() - before);
  call(model, ctx, huge);
  ctx.trim();
  report("after_trim_mb", resident_mb() - before);
  report("peak_mb", static_cast<double>(ctx.peak_memory()) / (1 << 20));
  report("last", kept.medium[kept.medium.size() - 1]);
}

// One large call in each period of small ones.
void steady_stream(const Arguments& arguments) {
  const Service model(arguments[0]);
  Context ctx;
  const auto run_periods = [&](int count) {
    for (int i = 0; i < count; ++i) {
      call(model, ctx, 10'000);
      call_often(model, ctx, std::stoi(arguments[1]) - 1);
    }
  };
  run_periods(2);
  const int64_t faults = page_faults();
  allocations = 0;
  run_periods(20);
  report("page_faults", static_cast<double>(page_faults() - faults));
  report("allocations", static_cast<double>(allocations));
}

void reserved(const Arguments& arguments) {
  const Service model(arguments[0]);
  Context other;
  call(model, other, 10'000);
  Context ctx;
  ctx.reserve(size_t{32} << 20);
  allocations = 0;
  call_often(model, ctx, 100);
  const int64_t faults = page_faults();
  call(model, ctx, 10'000);
  report("page_faults", static_cast<double>(page_faults() - faults));
  report("allocations", static_cast<double>(allocations));
}

}  // namespace

int main(int count, char** words) {
  return run_scenario({{"keep_outputs", keep_outputs},
                       {"free_late", free_late},
                       {"visit_kept", visit_kept},
                       {"one_huge_call", one_huge_call},
                       {"steady_stream", steady_stream},
                       {"reserved", reserved}},
                      count, words);
}
