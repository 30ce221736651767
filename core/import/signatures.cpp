#include "core/import/signatures.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/json.hpp>
#include <map>

#include "onnxconv/abi.h"

// Written by onnxconv_embed.
extern const oc_kernel onnxconv_signatures_files[];  // NOLINT(modernize-avoid-c-arrays)

namespace onnxconv::core {
namespace {

namespace json = boost::json;

struct Table {
  int64_t opset;
  std::vector<std::set<std::string>> type_sets;
  std::map<std::string, std::vector<Signature>, std::less<>> ops;

  explicit Table(const json::value& file) : opset(file.at("opset").as_int64()) {
    for (const json::value& types : file.at("types").as_array()) {
      boost::split(type_sets.emplace_back(), value_to<std::string>(types), boost::is_space());
    }
    for (const auto& [op, forms] : file.at("ops").as_object()) {
      for (const json::value& form : forms.as_array()) {
        ops[op].push_back(read_signature(form));
      }
    }
  }

  Signature read_signature(const json::value& form) const {
    Signature signature{form.at("since").as_int64(), form.at("outputs").to_number<size_t>(), {}};
    for (const json::value& input : form.at("inputs").as_array()) {
      const json::string& count = input.at(1).as_string();
      signature.inputs.push_back({.name = value_to<std::string>(input.at(0)),
                                  .optional = count == "optional" || count == "any",
                                  .variadic = count == "some" || count == "any",
                                  .group = value_to<std::string>(input.at(2)),
                                  .types = &type_sets.at(input.at(3).to_number<size_t>())});
    }
    return signature;
  }
};

const Table& table() {
  const oc_text text = onnxconv_signatures_files[0].text;
  static const Table parsed(json::parse({text.data, text.size}));
  return parsed;
}

}  // namespace

int64_t newest_opset() { return table().opset; }

const Signature* find_signature(std::string_view op, int64_t opset) {
  const auto found = table().ops.find(op);
  if (found == table().ops.end()) return nullptr;
  const auto later = std::ranges::upper_bound(found->second, opset, {}, &Signature::since);
  return later == found->second.begin() ? nullptr : &*std::prev(later);
}

}  // namespace onnxconv::core
