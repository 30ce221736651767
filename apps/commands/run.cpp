#include "apps/commands/commands.hpp"
#include "apps/data/proto_files.hpp"
#include "apps/runner/execution.hpp"
#include "apps/shared_options.hpp"

namespace onnxconv::apps {
namespace {

int run(const Arguments& arguments) {
  const std::string& file = arguments.operand("MODEL");
  const std::string inputs = arguments.required("inputs");
  const std::string outputs = arguments.required("outputs");
  const core::Options options = conversion_options(arguments);
  const BuildSettings settings = build_settings(arguments);
  const int threads = thread_count(arguments);

  const core::Registry registry = load_plugins(arguments);
  const core::ScratchFolder scratch(std::filesystem::temp_directory_path());
  const Converted model = convert_to_run(file, options, registry, scratch.path() / "weights");
  const harness::Request request{model.weights, read_inputs(model, inputs), threads};
  const harness::Reply reply = build_and_execute(model, request, registry, settings);
  for (size_t i = 0; i < reply.outputs.size(); ++i) {
    const core::Port& port = model.outputs[i];
    write_datum(data_file(outputs, "output", i), reply.outputs[i], port.type.optional, port.name);
  }
  return 0;
}

}  // namespace

Command run_command() {
  return {"run",
          "run MODEL --inputs DIR --outputs DIR",
          "Converts the model, compiles its code and runs that.",
          {{"Options",
            {{"inputs", "DIR", "the folder that holds input_0.pb, input_1.pb and so on"},
             {"outputs", "DIR", "the folder to write output_0.pb and so on to"}}},
           execution_group(),
           conversion_group(),
           plugin_group()},
          run};
}

}  // namespace onnxconv::apps
