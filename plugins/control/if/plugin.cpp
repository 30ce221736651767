#include "onnxconv/plugin.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;

namespace {

Values infer_branch(Inference& node, const char* name) {
  Values results = node.infer_body(name, {}).outputs;
  require(results.size() == node.outputs().size(), "it has ", node.outputs().size(),
          " outputs, but its ", name, " has ", results.size());
  return results;
}

void write_branch(Emitter& code, const char* name) {
  const Body branch = code.body(name);
  code.write(branch);
  for (size_t i = 0; i < branch.outputs.size(); ++i) {
    if (code.output(i)) code.assign(code.output(i), branch.outputs[i]);
  }
}

struct If : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_single(node.input(0), "the condition");
    if (const std::optional<int64_t> truth = known_item(node.input(0)).constant()) {
      return node.inline_body(*truth != 0 ? "then_branch" : "else_branch", {});
    }
    const Values yes = infer_branch(node, "then_branch");
    const Values no = infer_branch(node, "else_branch");
    for (size_t i = 0; i < yes.size(); ++i) {
      node.set_output(i, common_type(yes[i].type(), no[i].type()));
    }
  }

  static void emit(const Config&, Emitter& code) {
    for (const Value output : code.outputs()) {
      if (output) code.declare(output);
    }
    code.open("if (" + condition(code.input(0)) + ")");
    write_branch(code, "then_branch");
    code.reopen("else");
    write_branch(code, "else_branch");
    code.close();
  }
};

}  // namespace

ONNXCONV_PLUGIN("if", op<If>("If", since(1)), lowering("vulkan", "If", {.host_inputs = {0}}));
