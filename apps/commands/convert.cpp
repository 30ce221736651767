#include "apps/commands/commands.hpp"
#include "sdk/driver/library/to_folder.hpp"

namespace onnxconv::apps {
namespace {

int convert(const Arguments& arguments) {
  convert_to_folder({arguments.operand("MODEL")}, arguments, standard_error());
  return 0;
}

}  // namespace

Command convert_command() {
  return {"convert", "MODEL -o DIR", "Writes the model's source, its weights and a CMakeLists.txt.",
          folder_groups(), convert};
}

}  // namespace onnxconv::apps
