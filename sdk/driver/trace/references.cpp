#include "sdk/driver/trace/references.hpp"

#include <boost/json.hpp>

#include "core/files.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/data/npy.hpp"
#include "sdk/driver/runner/port_files.hpp"
#include "sdk/driver/system/process.hpp"
#include "sdk/driver/system/progress.hpp"

// Written by _onnxconv_embed.
extern const oc_kernel onnxconv_onnxruntime_files[];  // NOLINT(modernize-avoid-c-arrays)

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

// The script's exit statuses.
constexpr int is_absent = 3;
constexpr int cannot_load = 4;

// The script knows a value as its container and the files of its arrays.
json::value save(const std::string& name, const Datum& datum, const fs::path& stem) {
  if (!datum.present) return nullptr;
  json::array files;
  for (const Array& array : datum.arrays) {
    const std::optional<std::string> bytes = serialize_npy(array);
    if (!bytes) {
      throw NoReference(fmt::format("ONNX Runtime cannot be given input {}: NumPy has no {}",
                                    core::quote(name), print_type(array)));
    }
    const std::string file = fmt::format("{}_{}.npy", stem.string(), files.size());
    core::write_file(file, *bytes);
    files.emplace_back(file);
  }
  return {{"container", datum.container}, {"files", files}};
}

Datum load(const json::value& entry) {
  if (entry.is_null()) return {.present = false};
  Datum datum{.container = entry.at("container").to_number<int32_t>()};
  for (const json::value& file : entry.at("files").as_array()) {
    datum.arrays.push_back(parse_npy(core::map_file(file.as_string().c_str()).bytes));
  }
  return datum;
}

Finished run_python(const fs::path& script) {
  const std::string given = environment("ONNXCONV_PYTHON");
  const std::string python = given.empty() ? "python3" : given;
  const Progress progress("running ONNX Runtime");
  try {
    Finished finished = run_process({python, script});
    if (finished.status != is_absent) return finished;
  } catch (const core::ModelError&) {  // NOLINT(bugprone-empty-catch): there is no such program
  }
  throw NoReference(
      fmt::format("ONNX Runtime is absent: {} does not run, or cannot import it. Run `pip install "
                  "onnxruntime`, or name another Python in ONNXCONV_PYTHON",
                  python));
}

}  // namespace

Values run_onnxruntime(const SourceGraph& graph, const Converted& model, const Values& inputs,
                       const Names& wanted, int seconds, const TieBreak& ties) {
  const core::ScratchFolder scratch(fs::absolute(fs::temp_directory_path()));
  const NameSet distinct(wanted.begin(), wanted.end());
  const Part part = graph.part({distinct.begin(), distinct.end()});
  Surroundings surroundings{.self_contained = false};
  for (const core::Port& port : model.inputs) {
    surroundings.types[port.name] = port.type;
  }
  surroundings.edit = [&](onnx::ModelProto& proto) {
    spell_out_activations(proto);
    break_ties(proto, ties);
  };
  graph.write(part, surroundings, scratch.path() / "model.onnx");

  json::object given;
  for (const std::string& name : part.inputs) {
    json::value saved =
        save(name, inputs.at(name), scratch.path() / fmt::format("in_{}", given.size()));
    given[name] = std::move(saved);
  }
  const json::object request{{"inputs", given},
                             {"data_folder", fs::absolute(graph.file()).parent_path().string()},
                             {"seconds", seconds}};
  core::write_file(scratch.path() / "request.json", json::serialize(request));
  // As a file, since `python -c` would import from the working folder, which may be a download.
  const oc_kernel& script = onnxconv_onnxruntime_files[0];
  core::write_file(scratch.path() / script.name, {script.text.data, script.text.size});

  const Finished finished = run_python(scratch.path() / script.name);
  const std::string cause = finished.output.empty() ? finished.describe() : finished.output;
  if (finished.status == cannot_load) throw NoReference("ONNX Runtime refuses the model: " + cause);
  if (!finished.succeeded()) core::refuse("ONNX Runtime fails on the inputs: {}", cause);
  Values values;
  const json::value reply = json::parse(core::map_file(scratch.path() / "reply.json").bytes);
  for (const auto& [name, entry] : reply.as_object()) {
    values[name] = load(entry);
  }
  return values;
}

Values read_reference(const fs::path& folder, const Converted& model, const Names& wanted) {
  Values outputs = read_given_outputs(model, folder);
  Values values;
  for (const std::string& name : wanted) {
    if (outputs.contains(name)) {
      values[name] = outputs[name];
    } else if (fs::exists(npy_file(folder, name))) {
      values[name] = read_value_file(npy_file(folder, name));
    }
  }
  return values;
}

}  // namespace onnxconv::driver
