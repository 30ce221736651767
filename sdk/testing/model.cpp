#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>

#include "onnxconv/testing.hpp"
#include "sdk/testing/conversions.hpp"
#include "sdk/testing/suite.hpp"

namespace onnxconv::testing {
namespace {

// Makes an assertion at the test's own line. `find_problem` gives an empty string if all is well.
void check(Place place, const std::function<std::string()>& find_problem) {
  if (Suite::instance().collecting()) return;
  std::string problem;
  try {
    problem = find_problem();
  } catch (const std::exception& error) {
    problem = error.what();
  }
  const auto result = problem.empty() ? Catch::ResultWas::Ok : Catch::ResultWas::ExplicitFailure;
  Catch::AssertionHandler handler("Model", {place.file, place.line}, "",
                                  Catch::ResultDisposition::ContinueOnFailure);
  handler.handleMessage(result, std::move(problem));
  handler.complete();
}

void check_run(const Subject& subject, const Run& run, Place place) {
  Suite& suite = Suite::instance();
  if (suite.collecting()) suite.add(subject, run);
  check(place, [&] {
    std::string problem = suite.problem(subject, run);
    if (problem.empty()) return problem;
    return fmt::format("{}\ngiven {:.300}{}{}", problem,
                       fmt::to_string(fmt::join(run.inputs, "; ")),
                       subject.options.empty() ? "" : "\nwith ", fmt::join(subject.options, " "));
  });
}

Subject without_rewrites(Subject subject) {
  subject.options.emplace_back("-O0");
  return subject;
}

void check_code(const Subject& subject, std::string_view code, bool wanted, Place place) {
  check(place, [&]() -> std::string {
    const Conversion& conversion = convert(subject);
    if (!conversion.refusal.empty()) return "the model was refused: " + conversion.refusal;
    if (conversion.contains(code) == wanted) return "";
    return fmt::format("expected {}`{}` in the header or in:\n{}", wanted ? "" : "no ", code,
                       conversion.source);
  });
}

// Spaces do not count, and a scalar is `float` or `float[]`.
std::string normalize_types(const std::vector<std::string>& types) {
  std::string text = fmt::to_string(fmt::join(types, ";"));
  std::erase(text, ' ');
  for (size_t at = text.find("[]"); at != std::string::npos; at = text.find("[]")) {
    text.erase(at, 2);
  }
  return text;
}

}  // namespace

struct Model::State {
  Subject subject{};
  bool also_without_rewrites = false;
  Run next{};
  std::vector<std::pair<Run, Place>> checked{};

  void expect(Expectation expectation, std::vector<std::string> expected, Place place) {
    next.expectation = expectation;
    next.expected = std::move(expected);
    checked.emplace_back(next, place);
    check_run(subject, next, place);
    if (also_without_rewrites) check_run(without_rewrites(subject), next, place);
  }
};

Model::Model(int opset, std::string_view graph)
    : Model(fmt::format("<ir_version: 10, opset_import: [\"\" : {}]> {}", opset, graph)) {
  state_->subject.lacks_imports = true;
}

Model::Model(std::string_view text) : state_(std::make_shared<State>()) {
  state_->subject.text = text;
}

Model& Model::with_weights(Texts weights) {
  state_->subject.weights.insert(state_->subject.weights.end(), weights);
  return *this;
}

Model& Model::with_options(Texts options) {
  state_->subject.options.insert(state_->subject.options.end(), options);
  return *this;
}

Model& Model::also_without_rewrites() {
  state_->also_without_rewrites = true;
  for (const auto& [run, place] : state_->checked) {
    check_run(without_rewrites(state_->subject), run, place);
  }
  return *this;
}

Model& Model::given(Texts inputs) {
  state_->next = {.inputs = inputs, .number = state_->next.number + 1};
  return *this;
}

Model& Model::gives(Texts outputs, Place place) {
  state_->expect(Expectation::close, outputs, place);
  return *this;
}

Model& Model::gives_exactly(Texts outputs, Place place) {
  state_->expect(Expectation::exact, outputs, place);
  return *this;
}

Model& Model::matches_reference(Place place) {
  state_->expect(Expectation::reference, {}, place);
  return *this;
}

Model& Model::fails(std::string_view cause, Place place) {
  state_->expect(Expectation::failure, {std::string(cause)}, place);
  return *this;
}

Model& Model::refused(std::string_view cause, Place place) {
  check(place, [&]() -> std::string {
    const std::string& refusal = convert(state_->subject).refusal;
    if (!refusal.empty() && refusal.find(cause) != std::string::npos) return "";
    return fmt::format("expected a refusal with `{}`, but {}", cause,
                       refusal.empty() ? "the model was converted" : "found " + refusal);
  });
  return *this;
}

Model& Model::emits(std::string_view code, Place place) {
  check_code(state_->subject, code, true, place);
  return *this;
}

Model& Model::omits(std::string_view code, Place place) {
  check_code(state_->subject, code, false, place);
  return *this;
}

Model& Model::infers(Texts types, Place place) {
  check(place, [&]() -> std::string {
    const std::vector<std::string> wanted = types;
    const std::vector<std::string> found = infer_outputs(state_->subject);
    if (normalize_types(found) == normalize_types(wanted)) return "";
    return fmt::format("expected {}\ninferred {}", fmt::join(wanted, "; "), fmt::join(found, "; "));
  });
  return *this;
}

}  // namespace onnxconv::testing
