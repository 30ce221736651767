// Stands for another release of protobuf: it has the same symbols, and calling one is fatal.
#include <cstdlib>

namespace google::protobuf {

namespace io {
class CodedInputStream;
}

class MessageLite {
 public:
  bool ParseFromCodedStream(io::CodedInputStream* input);
};

bool MessageLite::ParseFromCodedStream(io::CodedInputStream* /*input*/) { std::abort(); }

void ShutdownProtobufLibrary() { std::abort(); }

}  // namespace google::protobuf
