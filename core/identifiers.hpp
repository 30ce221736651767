// Makes identifiers of any text, and tells which text can go into source or a command unquoted.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace onnxconv::core {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_part(char c);

bool is_identifier(std::string_view text);
/// Whether the text is identifiers with dots between them, as `com.example` is.
bool is_dotted_name(std::string_view text);

/// ASCII letters and digits in lower case, with single underscores between the words. It may be
/// empty, or start with a digit.
std::string snake_case(std::string_view text);
std::string pascal_case(std::string_view text);

/// The identifiers of one scope. It never gives a keyword or a macro of the standard library.
class Identifiers {
 public:
  Identifiers() = default;
  /// A scope that hides nothing of `outer`, which must outlive it.
  explicit Identifiers(const Identifiers* outer) : outer_(outer) {}

  void reserve(std::string name) { taken_.insert(std::move(name)); }
  /// Keeps free whatever a piece of code refers to.
  void reserve_identifiers(std::string_view code);
  bool is_free(const std::string& name) const;
  /// A new identifier that is like `wanted`.
  std::string take(std::string_view wanted);

 private:
  const Identifiers* outer_ = nullptr;
  std::set<std::string> taken_;
  std::map<std::string, int> numbers_;
};

}  // namespace onnxconv::core
