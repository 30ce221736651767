#include "onnxconv/sdk/emitter.hpp"

#include "host.hpp"

namespace onnxconv::sdk {
namespace {

void write_line(const Code& code, int32_t kind) {
  detail::host(&oc_host::write_line, detail::to_text(code.text()), kind);
}

}  // namespace

void include_kernel(std::string_view file) {
  detail::host(&oc_host::use_kernel, detail::to_text(file));
}

void Emitter::define(Value value, const Code& expression) { define(Values{value}, expression); }

void Emitter::define(const Values& values, const Code& expression) {
  const auto handles = detail::to_handles(values);
  detail::host(&oc_host::define, handles.data(), handles.size(),
               detail::to_text(expression.text()));
}

void Emitter::declare(Value value) { define(value, Code()); }

void Emitter::assign(Value declared, const Code& expression) {
  line(peek(declared) + " = " + expression + ";");
}

Code Emitter::new_variable(std::string_view name) {
  return Code::raw(detail::from_text(detail::host(&oc_host::new_variable, detail::to_text(name))));
}

void Emitter::line(const Code& statement) { write_line(statement, OC_LINE); }
void Emitter::open(const Code& head) { write_line(head + " {", OC_LINE_OPENS); }
void Emitter::open_loop(const Code& head) { write_line(head + " {", OC_LINE_OPENS_LOOP); }
void Emitter::reopen(const Code& head) { write_line("} " + head + " {", OC_LINE_CLOSES_AND_OPENS); }
void Emitter::close() { write_line("}", OC_LINE_CLOSES); }

Body Emitter::body(std::string_view attribute) const {
  return detail::to_body(detail::host(&oc_host::node_graph, detail::to_text(attribute)));
}

void Emitter::write(const Body& body) { detail::host(&oc_host::write_graph, body.handle); }

}  // namespace onnxconv::sdk
