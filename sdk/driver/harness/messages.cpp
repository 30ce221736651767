#include "sdk/driver/harness/messages.hpp"

#include <fstream>
#include <stdexcept>
#include <type_traits>

namespace onnxconv::harness {
namespace {

// Reads or writes, so that each struct lists its fields once.
class Archive {
 public:
  Archive(const std::string& file, std::ios::openmode mode)
      : file_(file), stream_(file, mode | std::ios::binary), reading_(mode == std::ios::in) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (transfer(fields), ...);
  }

  void close() {
    stream_.close();
    check();
  }

 private:
  void transfer(Array& a) { (*this)(a.element, a.dims, a.bytes, a.strings); }
  void transfer(Datum& d) { (*this)(d.container, d.present, d.arrays); }
  void transfer(Step& s) { (*this)(s.name, s.kind, s.milliseconds, s.flops, s.bytes); }
  void transfer(DeviceUse& d) {
    (*this)(d.name, d.is_software, d.subgroup, d.workgroup, d.submits, d.dispatches, d.pipelines,
            d.allocations, d.bytes);
  }
  void transfer(Request& r) { (*this)(r.weights, r.inputs, r.threads, r.timed_runs); }
  void transfer(Reply& r) {
    (*this)(r.failure, r.outputs, r.milliseconds, r.first_result_ms, r.peak_memory_mb,
            r.buffer_bytes, r.steps, r.device);
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  void transfer(Number& number) {
    transfer_bytes(reinterpret_cast<char*>(&number), sizeof(number));
  }

  void transfer(std::string& text) {
    transfer_size(text);
    transfer_bytes(text.data(), text.size());
  }

  template <class Item>
  void transfer(std::vector<Item>& items) {
    transfer_size(items);
    for (Item& item : items) {
      transfer(item);
    }
  }

  template <class Container>
  void transfer_size(Container& container) {
    uint64_t size = container.size();  // the two sides may differ in size_t
    transfer(size);
    if (reading_) container.resize(static_cast<size_t>(size));
  }

  void transfer_bytes(char* bytes, size_t size) {
    if (reading_) {
      stream_.read(bytes, static_cast<std::streamsize>(size));
    } else {
      stream_.write(bytes, static_cast<std::streamsize>(size));
    }
    check();
  }

  void check() const {
    if (!stream_) throw std::runtime_error((reading_ ? "cannot read " : "cannot write ") + file_);
  }

  std::string file_;
  std::fstream stream_;
  bool reading_;
};

}  // namespace

template <class Message>
void save(const std::string& file, const Message& message) {
  Archive archive(file, std::ios::out);
  archive(const_cast<Message&>(message));  // writing changes nothing
  archive.close();
}

template <class Message>
Message load(const std::string& file) {
  Message message;
  Archive(file, std::ios::in)(message);
  return message;
}

template void save(const std::string&, const Request&);
template void save(const std::string&, const Reply&);
template Request load(const std::string&);
template Reply load(const std::string&);

}  // namespace onnxconv::harness
