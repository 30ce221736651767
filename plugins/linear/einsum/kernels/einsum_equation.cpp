#include "onnxconv/kernels/einsum_equation.hpp"

namespace onnxconv::einsum_equation {
namespace {

constexpr std::string_view arrow = "->";
constexpr std::string_view ellipsis = "...";

bool is_letter(int64_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string_view operand_terms(std::string_view equation) {
  return equation.substr(0, equation.find(arrow));
}

void append_ellipsis(Labels& labels, int64_t rank) {
  for (int64_t label = rank - 1; label >= 0; --label) {
    labels.push_back(label);
  }
}

Labels read_term(std::string_view term, int64_t ellipsis_rank) {
  const size_t dots = term.find(ellipsis);
  Labels labels;
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      append_ellipsis(labels, ellipsis_rank);
      i += ellipsis.size() - 1;
    } else if (is_letter(term[i])) {
      labels.push_back(term[i]);
    } else if (term[i] != ' ') {
      fail("the Einsum term \"", term, "\" may hold only letters and one ellipsis");
    }
  }
  return labels;
}

// Without an arrow, the result has the ellipsis and then the letters that occur once, sorted.
Labels implicit_result(std::string_view equation, int ellipsis_rank) {
  Labels labels;
  append_ellipsis(labels, ellipsis_rank);
  for (char c = 'A'; c <= 'z'; ++c) {
    if (is_letter(c) && std::count(equation.begin(), equation.end(), c) == 1) labels.push_back(c);
  }
  return labels;
}

}  // namespace

ONNXCONV_SHARED int64_t count_operands(std::string_view equation) {
  const std::string_view terms = operand_terms(equation);
  return std::count(terms.begin(), terms.end(), ',') + 1;
}

ONNXCONV_SHARED Labels operand_labels(std::string_view equation, int64_t index, int rank) {
  std::string_view term = operand_terms(equation);
  for (int64_t i = 0; i < index; ++i) {
    term.remove_prefix(term.find(',') + 1);
  }
  term = term.substr(0, term.find(','));
  const Labels labels = read_term(term, rank - std::count_if(term.begin(), term.end(), is_letter));
  if (labels.size() != rank) fail("the Einsum term \"", term, "\" does not fit rank ", rank);
  return labels;
}

ONNXCONV_SHARED Labels result_labels(std::string_view equation, int ellipsis_rank) {
  const std::string_view terms = operand_terms(equation);
  if (terms.size() == equation.size()) return implicit_result(equation, ellipsis_rank);
  const std::string_view term = equation.substr(terms.size() + arrow.size());
  const Labels labels = read_term(term, ellipsis_rank);
  const auto is_defined = [&](int64_t label) {
    return !is_letter(label) || terms.find(static_cast<char>(label)) != std::string_view::npos;
  };
  if (those(labels, is_defined) != labels) {
    fail("the Einsum result \"", term, "\" repeats a letter, or has one that no operand has");
  }
  return labels;
}

}  // namespace onnxconv::einsum_equation
