// Reads a predefined macro in an expression.
#pragma once

/// Whether the compiler defines a macro as 1, as it does for each extension that it may use.
#define ONNXCONV_SPELL(text) #text
#define ONNXCONV_IS_ONE(macro) (ONNXCONV_SPELL(macro)[0] == '1')
