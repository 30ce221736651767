#include "core/emit/generated.hpp"

namespace onnxconv::core {

std::vector<Port> plain_ports(std::vector<Port> ports) {
  std::erase_if(ports, [](const Port& port) { return !port.member.empty(); });
  return ports;
}

std::map<std::string, std::string_view> source_files(const Generated& generated) {
  std::map<std::string, std::string_view> texts = {{generated.name + ".hpp", generated.header},
                                                   {generated.name + ".cpp", generated.source},
                                                   {"CMakeLists.txt", generated.cmake}};
  texts.insert(generated.companions.begin(), generated.companions.end());
  texts.insert(generated.library.begin(), generated.library.end());
  return texts;
}

}  // namespace onnxconv::core
