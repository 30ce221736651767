#include "sdk/driver/data/proto_files.hpp"

#include <onnx/onnx_pb.h>
// After onnx_pb.h, which defines the macros that this uses.
#include <onnx/onnx-data.pb.h>

#include <map>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/import/tensors.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;
namespace element = core::element;

// The file holds keys of every integer type in 64 bits.
void append_key(Array& keys, int64_t key) {
  Array one{.element = keys.element};
  append_number(one, key);
  if (number_at(one, 0) != key) {
    core::refuse("the key {} of its map does not fit {}", key,
                 core::element_type(keys.element).name);
  }
  keys.bytes += one.bytes;
}

class Reader {
 public:
  Reader(const fs::path& file, const core::Type& type)
      : file_(core::map_file(file)), tensors_(model_, file), type_(type) {
    datum_.container = type.container;
  }

  Datum read() {
    if (type_.optional) {
      add(parse<onnx::OptionalProto>());
    } else if (type_.container == OC_TENSOR) {
      add(parse<onnx::TensorProto>());
    } else if (type_.container == OC_MAP) {
      add(parse<onnx::MapProto>());
    } else {
      add(parse<onnx::SequenceProto>());
    }
    return std::move(datum_);
  }

 private:
  template <class Proto>
  Proto parse() const {
    Proto proto;
    if (!proto.ParseFromString(file_.bytes)) core::refuse("it is no {}", proto.GetTypeName());
    return proto;
  }

  void append(Array& array, const onnx::TensorProto& proto) {
    const core::Value& value = *tensors_.read(proto);
    array.element = value.type.element;
    array.strings.insert(array.strings.end(), proto.string_data().begin(),
                         proto.string_data().end());
    if (array.element == element::string) return;
    array.bytes.append(reinterpret_cast<const char*>(value.bytes().data()), value.bytes().size());
  }

  void add(const onnx::TensorProto& proto) {
    append(datum_.arrays.emplace_back(Array{.dims = {proto.dims().begin(), proto.dims().end()}}),
           proto);
  }

  template <class Keys>
  void add_map(const Keys& given_keys, const onnx::SequenceProto& given_values, Array keys) {
    if (given_keys.size() != given_values.tensor_values_size()) {
      core::refuse("its map does not have one tensor for each key");
    }
    std::map<typename Keys::value_type, const onnx::TensorProto*> sorted;
    for (int i = 0; i < given_keys.size(); ++i) {
      sorted[given_keys[i]] = &given_values.tensor_values(i);
    }
    Array values{.element = type_.element};
    keys.dims = values.dims = {std::ssize(sorted)};
    for (const auto& [key, value] : sorted) {
      if constexpr (std::is_integral_v<typename Keys::value_type>) {
        append_key(keys, key);
      } else {
        keys.strings.push_back(key);
      }
      if (core::fixed_type(value->data_type(), value->dims()).count() != 1 ||
          value->data_type() != given_values.tensor_values(0).data_type()) {
        core::refuse("the values of its map are not single elements of one type");
      }
      append(values, *value);
    }
    datum_.arrays.push_back(std::move(keys));
    datum_.arrays.push_back(std::move(values));
  }

  void add(const onnx::MapProto& proto) {
    if (proto.key_type() == element::string) {
      add_map(proto.string_keys(), proto.values(), {.element = element::string});
    } else {
      add_map(proto.keys(), proto.values(), {.element = proto.key_type()});
    }
  }

  void add(const onnx::SequenceProto& proto) {
    if (proto.sequence_values_size() + proto.optional_values_size() > 0 ||
        (type_.container == OC_SEQUENCE ? proto.map_values_size() : proto.tensor_values_size()) >
            0) {
      core::refuse("its sequence holds another kind of item than the model has");
    }
    for (const onnx::TensorProto& tensor : proto.tensor_values()) {
      add(tensor);
    }
    for (const onnx::MapProto& map : proto.map_values()) {
      add(map);
    }
  }

  void add(const onnx::OptionalProto& proto) {
    if (proto.has_tensor_value() && type_.container == OC_TENSOR) {
      add(proto.tensor_value());
    } else if (proto.has_map_value() && type_.container == OC_MAP) {
      add(proto.map_value());
    } else if (proto.has_sequence_value() && type_.container != OC_TENSOR &&
               type_.container != OC_MAP) {
      add(proto.sequence_value());
    } else if (proto.has_tensor_value() || proto.has_map_value() || proto.has_sequence_value() ||
               !proto.unknown_fields().empty()) {
      core::refuse("it is not the kind of optional that the model has");
    } else {
      datum_.present = false;
    }
  }

  core::MappedFile file_;
  core::Model model_;
  core::TensorReader tensors_;
  const core::Type& type_;
  Datum datum_;
};

Array element_of(const Array& array, size_t position) {
  if (array.element == element::string) {
    return {.element = array.element, .strings = {array.strings[position]}};
  }
  const size_t width = core::element_type(array.element).bytes();
  return {.element = array.element, .bytes = array.bytes.substr(position * width, width)};
}

void fill_map(const Array& keys, const Array& values, onnx::MapProto& proto) {
  proto.set_key_type(keys.element);
  proto.mutable_values()->set_elem_type(onnx::SequenceProto::TENSOR);
  for (size_t i = 0; i < element_count(keys); ++i) {
    if (keys.element == element::string) {
      proto.add_string_keys(keys.strings[i]);
    } else {
      proto.add_keys(static_cast<int64_t>(number_at(keys, i)));
    }
    to_proto(element_of(values, i), *proto.mutable_values()->add_tensor_values());
  }
}

void fill_sequence(const Datum& datum, onnx::SequenceProto& proto) {
  const bool of_maps = datum.container == OC_MAP_SEQUENCE;
  proto.set_elem_type(of_maps ? onnx::SequenceProto::MAP : onnx::SequenceProto::TENSOR);
  for (size_t i = 0; i < datum.arrays.size(); i += of_maps ? 2 : 1) {
    if (of_maps) {
      fill_map(datum.arrays[i], datum.arrays[i + 1], *proto.add_map_values());
    } else {
      to_proto(datum.arrays[i], *proto.add_tensor_values());
    }
  }
}

// Gives the message of the value itself, which it puts into `wrapper`.
const google::protobuf::MessageLite& fill_optional(const Datum& datum, const std::string& name,
                                                   onnx::OptionalProto& wrapper) {
  if (datum.container == OC_TENSOR) {
    wrapper.set_elem_type(onnx::OptionalProto::TENSOR);
    to_proto(datum.arrays[0], *wrapper.mutable_tensor_value());
    wrapper.mutable_tensor_value()->set_name(name);
    return wrapper.tensor_value();
  }
  if (datum.container == OC_MAP) {
    wrapper.set_elem_type(onnx::OptionalProto::MAP);
    fill_map(datum.arrays[0], datum.arrays[1], *wrapper.mutable_map_value());
    wrapper.mutable_map_value()->set_name(name);
    return wrapper.map_value();
  }
  wrapper.set_elem_type(onnx::OptionalProto::SEQUENCE);
  fill_sequence(datum, *wrapper.mutable_sequence_value());
  wrapper.mutable_sequence_value()->set_name(name);
  return wrapper.sequence_value();
}

}  // namespace

fs::path data_file(const fs::path& folder, std::string_view kind, size_t index) {
  return folder / fmt::format("{}_{}.pb", kind, index);
}

Datum read_datum(const fs::path& file, const core::Type& type) {
  Reader reader(file, type);
  try {
    return reader.read();
  } catch (const core::ModelError& error) {
    core::refuse("{}: {}", file.string(), error.what());
  }
}

void write_datum(const fs::path& file, const Datum& datum, bool optional, const std::string& name) {
  onnx::OptionalProto wrapper;
  wrapper.set_name(name);
  const auto& value = datum.present ? fill_optional(datum, name, wrapper) : wrapper;
  core::write_file(file, optional ? wrapper.SerializeAsString() : value.SerializeAsString());
}

void to_proto(const Array& array, onnx::TensorProto& proto) {
  proto.set_data_type(array.element);
  proto.mutable_dims()->Assign(array.dims.begin(), array.dims.end());
  const int bits = core::element_type(array.element).bits;
  if (array.element == element::string) {
    proto.mutable_string_data()->Assign(array.strings.begin(), array.strings.end());
  } else if (bits < 8) {
    proto.set_raw_data(core::pack_elements(std::as_bytes(std::span(array.bytes)), bits));
  } else {
    proto.set_raw_data(array.bytes);
  }
}

}  // namespace onnxconv::driver
