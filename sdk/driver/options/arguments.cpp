#include "sdk/driver/options/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/program_options.hpp>
#include <charconv>
#include <cmath>
#include <sstream>

#include "core/suggestions.hpp"

namespace onnxconv::driver {
namespace {

namespace po = boost::program_options;

po::options_description describe(const std::vector<OptionGroup>& groups) {
  constexpr unsigned width = 100;
  po::options_description all(width);
  for (const OptionGroup& group : groups) {
    po::options_description described(group.title, width);
    for (const Option& option : group.options) {
      if (option.value == nullptr) {
        described.add_options()(option.name, option.help);
      } else {
        described.add_options()(option.name, po::value<std::string>()->value_name(option.value),
                                option.help);
      }
    }
    all.add(described);
  }
  return all;
}

}  // namespace

void Arguments::parse(const std::vector<std::string>& words,
                      const std::vector<OptionGroup>& groups) {
  const po::options_description description = describe(groups);
  // Abbreviations would break whenever an option is added.
  constexpr int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  try {
    const auto parsed = po::command_line_parser(words).options(description).style(style).run();
    for (const po::option& option : parsed.options) {
      auto& values = option.position_key >= 0 ? operands_ : values_[option.string_key];
      values.insert(values.end(), option.value.begin(), option.value.end());
    }
  } catch (const po::unknown_option& error) {
    std::set<std::string> names;
    for (const auto& option : description.options()) {
      names.insert("--" + option->long_name());
    }
    const std::string given = error.get_option_name();
    const std::string advice = core::suggest(given.substr(0, given.find('=')), names);
    throw UsageError(error.what() + (advice.empty() ? "" : "." + advice));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
}

const std::string& Arguments::operand(const char* what) const {
  if (operands_.empty()) throw UsageError(fmt::format("{} is missing", what));
  if (operands_.size() > 1) {
    throw UsageError(
        fmt::format("expected one {}, but found {} and {}", what, operands_[0], operands_[1]));
  }
  return operands_[0];
}

std::vector<std::string> Arguments::all(const std::string& option) const {
  return has(option) ? values_.at(option) : std::vector<std::string>();
}

std::string Arguments::text(const std::string& option, const std::string& fallback) const {
  return has(option) ? values_.at(option).back() : fallback;
}

std::string Arguments::required(const std::string& option) const {
  std::string value = text(option, "");
  if (value.empty()) throw UsageError(fmt::format("the option --{} is required", option));
  return value;
}

std::string Arguments::choice(const std::string& option,
                              const std::vector<std::string>& choices) const {
  std::string given = text(option, choices.front());
  if (std::ranges::count(choices, given) == 0) {
    throw UsageError(
        fmt::format("--{} takes one of {}, not {:?}", option, fmt::join(choices, ", "), given));
  }
  return given;
}

int Arguments::integer(const std::string& option, int fallback, int lowest) const {
  return has(option) ? parse_number(option, text(option, ""), lowest) : fallback;
}

template <class Number>
Number parse_number(const std::string& option, const std::string& text, Number lowest) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number) ||
      number < lowest) {
    throw UsageError(fmt::format("--{} takes a {}number of at least {}, not {:?}", option,
                                 std::is_integral_v<Number> ? "whole " : "", lowest, text));
  }
  return number;
}

template int parse_number(const std::string&, const std::string&, int);
template int64_t parse_number(const std::string&, const std::string&, int64_t);
template double parse_number(const std::string&, const std::string&, double);

std::string describe_options(const std::vector<OptionGroup>& groups) {
  std::ostringstream text;
  text << describe(groups);
  return text.str();
}

}  // namespace onnxconv::driver
