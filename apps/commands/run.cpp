#include "apps/archives.hpp"
#include "apps/commands/commands.hpp"
#include "sdk/driver/options/shared_options.hpp"
#include "sdk/driver/runner/execution.hpp"
#include "sdk/driver/runner/port_files.hpp"
#include "sdk/driver/system/supervisor.hpp"

namespace onnxconv::apps {
namespace {

int run(const Arguments& arguments) {
  const std::string& file = arguments.operand("MODEL");
  const std::string given = arguments.required("inputs");
  const std::string outputs = arguments.required("outputs");
  const core::Options options = conversion_options(arguments);
  const BuildSettings settings = build_settings(arguments);
  const int threads = thread_count(arguments);

  const std::filesystem::path scratch = supervise();
  const std::filesystem::path inputs = folder_of_values(given, scratch);
  const core::Registry registry = load_plugins(arguments);
  const Converted model = convert_to_run(file, options, registry, scratch / "weights");
  const harness::Request request{model.weights, read_inputs(model, inputs), threads};
  const harness::Reply reply = build_and_execute(model, request, registry, settings);
  write_outputs(model, reply.outputs, outputs, has_npy_inputs(model, inputs));
  return 0;
}

}  // namespace

Command run_command() {
  return {
      "run",
      "run MODEL --inputs DIR --outputs DIR",
      "Converts the model, compiles its code and runs that.",
      {{"Options",
        {{"inputs", "DIR", "an .npz file, or a folder with NAME.npy or input_K.pb for each input"},
         {"outputs", "DIR", "the folder to write the outputs to, in the same format"}}},
       execution_group(),
       conversion_group(),
       plugin_group()},
      run};
}

}  // namespace onnxconv::apps
