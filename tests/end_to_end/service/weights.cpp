// Weights files that are damaged, or that change under a running program.
#include "onnxconv/runtime/weights.hpp"

#include <filesystem>
#include <fstream>

#include "scenarios.hpp"

namespace {

using onnxconv::Loading;

Loading loading_named(const std::string& name) {
  return name == "map" ? Loading::map : Loading::copy;
}

float peak(const Service& model) {
  Context ctx;
  return call(model, ctx, 1).peak.item();
}

void load(const Arguments& arguments) {
  report("peak", peak(Service(arguments[0], loading_named(arguments[1]))));
}

// As `cp` does it: the file is cut to nothing, and then written again.
void overwrite(const Arguments& arguments) {
  const Service model(arguments[0]);
  std::ofstream file(arguments[0], std::ios::binary);
  report("while_empty", peak(model));
  file << std::ifstream(arguments[1], std::ios::binary).rdbuf() << std::flush;
  report("afterwards", peak(model));
  report("loaded_again", peak(Service(arguments[0])));
}

void list_mappings(const Arguments& arguments) {
  const Service model(arguments[0], loading_named(arguments[1]));
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);) {
    count += line.ends_with(".safetensors") ? 1 : 0;
  }
  report("mappings", count);
}

void load_from_memory(const std::string& path) {
  Context ctx;
  const auto bytes = ctx.allocate<char>({static_cast<int64_t>(std::filesystem::file_size(path))});
  std::ifstream(path, std::ios::binary).read(bytes.data(), bytes.size());
  const Service model(std::as_bytes(std::span(bytes.begin(), bytes.end())));
}

// Flips each bit of the file in turn, and gives each byte of its start every other value.
void damage(const Arguments& arguments) {
  const std::string& path = arguments[0];
  const auto is_accepted = [&] {
    return failure_of([&] {
             if (arguments[1] == "memory") return load_from_memory(path);
             const Service model(path, loading_named(arguments[1]));
           })
        .empty();
  };
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const auto size = static_cast<std::streamoff>(std::filesystem::file_size(path));
  int tried = 0;
  int accepted = 0;
  for (std::streamoff at = 0; at < size; ++at) {
    const int original = file.seekg(at).get();
    for (unsigned change = 1; change < 256; change = at < 128 ? change + 1 : change * 2) {
      file.seekp(at).put(static_cast<char>(original ^ change)).flush();
      ++tried;
      accepted += is_accepted() ? 1 : 0;
    }
    file.seekp(at).put(static_cast<char>(original)).flush();
  }
  report("tried", tried);
  report("accepted", accepted);
  report("whole_is_accepted", is_accepted() ? 1 : 0);
}

// The file of any model, by its fingerprint and the size of its data.
void open_other(const Arguments& arguments) {
  report("failure", failure_of([&] {
           const size_t size = std::stoul(arguments[2]);
           const onnxconv::WeightFile file(arguments[0], Loading::copy, {arguments[1], size});
           report("last", file.tensor<uint8_t>(size - 1, {}).item());
         }));
}

}  // namespace

int main(int count, char** words) {
  return run_scenario({{"load", load},
                       {"overwrite", overwrite},
                       {"list_mappings", list_mappings},
                       {"damage", damage},
                       {"open_other", open_other}},
                      count, words);
}
