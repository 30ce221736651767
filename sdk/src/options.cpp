#include "onnxconv/sdk/options.hpp"

#include <charconv>

#include "host.hpp"
#include "onnxconv/extensions.h"
#include "onnxconv/sdk/error.hpp"

namespace onnxconv::sdk {

std::optional<std::string> option_text(std::string_view key) {
  const auto* options = static_cast<const oc_options_extension*>(
      detail::host(&oc_host::extension, detail::to_text(OC_OPTIONS_EXTENSION)));
  if (options == nullptr) return std::nullopt;
  oc_text value{};
  const bool is_given = options->option(detail::session(), detail::to_text(key), &value) != 0;
  detail::check_session();
  if (!is_given) return std::nullopt;
  return detail::from_text(value);
}

int64_t option_integer(std::string_view key, int64_t fallback) {
  const std::optional<std::string> text = option_text(key);
  if (!text) return fallback;
  int64_t number = 0;
  const char* end = text->data() + text->size();
  const std::from_chars_result result = std::from_chars(text->data(), end, number);
  require(result.ec == std::errc() && result.ptr == end, "the plugin's option ", key, " is \"",
          *text, "\", but must be a whole number");
  return number;
}

std::string option_choice(std::string_view key, std::initializer_list<std::string_view> choices) {
  const std::optional<std::string> text = option_text(key);
  std::string allowed;
  for (const std::string_view choice : choices) {
    if (!text || *text == choice) return std::string(choice);
    allowed += (allowed.empty() ? "" : ", ") + std::string(choice);
  }
  fail("the plugin's option ", key, " is \"", text.value_or(""), "\", but must be one of ",
       allowed);
}

}  // namespace onnxconv::sdk
