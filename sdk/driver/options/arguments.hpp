// Commands, and what the user gave one.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace onnxconv::driver {

/// A mistake on the command line.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  /// "long" or "long,s".
  const char* name;
  /// What the help calls its value. Null for a switch.
  const char* value;
  const char* help;
};

struct OptionGroup {
  const char* title;
  std::vector<Option> options;
};

/// Any option may be repeated. Where one value is asked for, the last counts.
class Arguments {
 public:
  /// Adds to what was parsed before.
  void parse(const std::vector<std::string>& words, const std::vector<OptionGroup>& groups);

  const std::vector<std::string>& operands() const { return operands_; }
  /// The only operand, which the usage calls `what`.
  const std::string& operand(const char* what) const;

  bool has(const std::string& option) const { return values_.contains(option); }
  std::vector<std::string> all(const std::string& option) const;
  std::string text(const std::string& option, const std::string& fallback) const;
  std::string required(const std::string& option) const;
  /// One of the choices, by default the first.
  std::string choice(const std::string& option, const std::vector<std::string>& choices) const;
  /// A whole number of at least `lowest`.
  int integer(const std::string& option, int fallback, int lowest) const;

 private:
  std::vector<std::string> operands_;
  std::map<std::string, std::vector<std::string>> values_;
};

/// A finite int64_t, int or double that is at least `lowest`.
template <class Number>
Number parse_number(const std::string& option, const std::string& text, Number lowest);

std::string describe_options(const std::vector<OptionGroup>& groups);

}  // namespace onnxconv::driver
