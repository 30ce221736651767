// The host functions with which a plugin writes code.
#include "core/emit/literals.hpp"
#include "core/emit/step_writer.hpp"
#include "core/error.hpp"
#include "core/host/session.hpp"
#include "core/ir/dim_printer.hpp"

namespace onnxconv::core {
namespace {

StepWriter& writer_of(const Session& session) {
  expect(session.writer != nullptr, "a plugin asked for code outside emit");
  return *session.writer;
}

void use_kernel(Session& session, oc_text file) {
  const std::string_view name = to_view(file);
  if (name.find_first_of("\"\r\n") != std::string_view::npos)
    refuse("{:?} is no kernel's file", name);
  session.kernels.emplace(name);
}

oc_text value_code(Session& session, oc_value* handle, int32_t form) {
  Value& value = from_handle(handle);
  if (form != OC_CODE_ELEMENTS) {
    return session.keep_text(
        TermTable::piece(*writer_of(session).operand(value, form == OC_CODE_OPERAND)));
  }
  // An expression is written before there is a writer, and can hold literals only.
  if (value.symbolic && session.writer != nullptr) {
    return session.keep_text(session.writer->symbolic_elements(value));
  }
  return session.keep_text(is_literal(value) ? literal_elements(value) : "");
}

oc_text dim_code(Session& session, oc_dim raw) {
  const Dim dim = from_raw(raw);
  if (dim.is_constant()) return session.keep_text(print_dim(session.model.dims, dim));
  return session.keep_text(writer_of(session).dim(dim));
}

oc_text type_code(Session& session, const oc_type* type) {
  return session.keep_text(spell_type(from_raw(*type)));
}

oc_text literal_code(Session& session, int32_t element, const void* data) {
  return session.keep_text(literal(element, data));
}

oc_text new_variable(Session& session, oc_text name) {
  return session.keep_text(
      TermTable::piece(*writer_of(session).new_variable(std::string(to_view(name)))));
}

void define(Session& session, oc_value* const* values, size_t count, oc_text expression) {
  const Term* code = expression.size == 0 ? nullptr : session.model.terms.read(to_view(expression));
  writer_of(session).define(from_handles(values, count), code);
}

void write_line(Session& session, oc_text code, int32_t kind) {
  writer_of(session).write_line(session.model.terms.read(to_view(code)), kind);
}

oc_graph* node_graph(Session& session, oc_text name) {
  const Attribute* found = session.node.find_attribute(to_view(name));
  expect(found != nullptr && found->body != nullptr, "a body must be inferred before its emission");
  return to_handle(found->body);
}

void write_graph(Session& session, oc_graph* graph) {
  writer_of(session).write_body(from_handle(graph));
}

}  // namespace

void add_writing_functions(oc_host& host) {
  host.use_kernel = guarded<use_kernel>;
  host.value_code = guarded<value_code>;
  host.dim_code = guarded<dim_code>;
  host.type_code = guarded<type_code>;
  host.literal_code = guarded<literal_code>;
  host.new_variable = guarded<new_variable>;
  host.define = guarded<define>;
  host.write_line = guarded<write_line>;
  host.node_graph = guarded<node_graph>;
  host.write_graph = guarded<write_graph>;
}

}  // namespace onnxconv::core
