#include "core/import/model_file.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/defs/parser.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <climits>
#include <cstring>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/import/local_functions.hpp"

namespace onnxconv::core {
namespace {

void refuse_lookalikes(std::string_view bytes) {
  if (bytes.empty()) refuse("the file is empty");
  if (is_lfs_pointer(bytes)) {
    refuse("the file is a Git LFS pointer, not the model: run `git lfs pull`");
  }
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\x80\x02")) {
    refuse("the file is a zip archive or a PyTorch checkpoint: export it with torch.onnx.export");
  }
  if (bytes.size() > 8 && bytes.substr(4, 4) == "ORTM") {
    refuse(
        "the file is in ONNX Runtime's own .ort format: convert the .onnx file that it was made "
        "from");
  }
  const std::string_view text =
      bytes.substr(std::min(bytes.find_first_not_of(" \r\n"), bytes.size()));
  if (text.starts_with("<!") || text.starts_with("<html")) {
    refuse("the file is a web page, not the model: download the raw file");
  }
}

// Editors on Windows add a byte order mark, and PowerShell writes UTF-16.
std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) {
    std::u16string wide(bytes.size() / 2 - 1, 0);
    std::memcpy(wide.data(), bytes.data() + 2, wide.size() * 2);
    return boost::locale::conv::utf_to_utf<char>(wide);
  }
  return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

bool parse_binary(std::string_view bytes, onnx::ModelProto& model) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  // Each body takes three levels. With room for more than the limit, that gets its own message.
  stream.SetRecursionLimit(6 * max_nesting);
  return model.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

void parse_text(const std::string& text, onnx::ModelProto& model) {
  // ONNX's parser recurses without a limit of its own.
  constexpr int deepest = 200;
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '{' || c == '(') - static_cast<int>(c == '}' || c == ')');
    if (depth > deepest) refuse("the text nests brackets more than {} deep", deepest);
  }
  std::string problem;
  try {
    onnx::OnnxParser parser(text.c_str());
    const onnx::Common::Status status = parser.Parse(model);
    if (status.IsOK()) return;
    problem = status.ErrorMessage();
  } catch (const std::exception& error) {
    problem = error.what();
  }
  std::ranges::replace(problem, '\n', ' ');
  refuse("the file is not valid ONNX text: {}", problem);
}

}  // namespace

std::shared_ptr<onnx::ModelProto> read_model_file(const ModelFile& file) {
  const MappedFile mapped = file.bytes ? MappedFile{*file.bytes, nullptr} : map_file(file.path);
  refuse_lookalikes(mapped.bytes);
  auto model = std::make_shared<onnx::ModelProto>();
  if (has_extension(file.path, ".onnxtxt")) {
    parse_text(to_utf8(mapped.bytes), *model);
  } else if (mapped.bytes.size() > INT_MAX) {
    refuse("the file is larger than protobuf's 2 GiB: save the model with external data");
  } else if (!parse_binary(mapped.bytes, *model) || !model->has_graph()) {
    refuse("the file is not an ONNX model, or is truncated (ONNX text must be named *.onnxtxt)");
  }
  // The opsets come after the graph, so a file that was cut between the two still parses.
  if (model->opset_import().empty() && model->ir_version() >= 3) {
    refuse("the model names no opset: the file may be truncated");
  }
  return model;
}

}  // namespace onnxconv::core
