// What the user gave this plugin with `--plugin-option PLUGIN.KEY=VALUE`. Any function of an op or
// of a rewrite may ask. Ask each time, since one process may convert with different options.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace onnxconv::sdk {

/// The option's text, if it was given.
std::optional<std::string> option_text(std::string_view key);

/// Refuses a text that is no whole number.
int64_t option_integer(std::string_view key, int64_t fallback);

/// One of the choices, by default the first. Refuses any other text.
std::string option_choice(std::string_view key, std::initializer_list<std::string_view> choices);

}  // namespace onnxconv::sdk
