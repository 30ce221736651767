#include "core/host/registry.hpp"

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <cstring>
#include <span>
#include <tuple>

#include "core/error.hpp"
#include "core/host/session.hpp"
#include "core/identifiers.hpp"

namespace onnxconv::core {
namespace {

// A struct of an older plugin lacks the newer fields, which read as zero.
template <class Struct>
Struct widened(const Struct& given) {
  Struct result{};
  std::memcpy(&result, &given, std::min(given.size, sizeof(Struct)));
  return result;
}

bool overlap(const oc_op& a, const oc_op& b) {
  return a.first_opset <= b.last_opset && b.first_opset <= a.last_opset;
}

// Boost wraps the loader's words in its own, and adds an errno that means nothing.
std::string loader_message(const std::exception& error) {
  std::string text = error.what();
  constexpr std::string_view start = "system message: ";
  const size_t found = text.find(start);
  if (found == std::string::npos) return text;
  return text.substr(0, text.rfind(')')).substr(found + start.size());
}

// A field that a plugin must set, but did not. Only one that is written on the bare ABI has any.
std::string find_gap(const oc_plugin& plugin) {
  if (plugin.abi_version == 0) return "abi_version or size";
  if (plugin.name == nullptr) return "a name";
  if (plugin.op_count > 0 && plugin.ops == nullptr) return "its ops";
  if (plugin.rewrite_count > 0 && plugin.rewrites == nullptr) return "its rewrites";
  if (plugin.kernel_count > 0 && plugin.kernels == nullptr) return "its kernels";
  for (const oc_op* given : std::span(plugin.ops, plugin.op_count)) {
    const oc_op op = given != nullptr ? widened(*given) : oc_op{};
    if (op.op == nullptr) return "the size or the name of an op";
    if (!op.extract_config || !op.destroy_config || !op.infer_types) {
      return fmt::format("extract_config, destroy_config or infer_types for {}", op.op);
    }
  }
  for (const oc_rewrite* given : std::span(plugin.rewrites, plugin.rewrite_count)) {
    const oc_rewrite rewrite = given != nullptr ? widened(*given) : oc_rewrite{};
    if (!rewrite.name || !rewrite.op || !rewrite.apply) return "a field of a rewrite";
  }
  for (const oc_kernel& kernel : std::span(plugin.kernels, plugin.kernel_count)) {
    if (kernel.name == nullptr) return "the name of a kernel";
  }
  return "";
}

std::string find_device_gap(const oc_plugin& plugin) {
  if (plugin.lowering_count > 0 && plugin.lowerings == nullptr) return "its lowerings";
  if (plugin.target_count > 0 && plugin.targets == nullptr) return "its targets";
  for (const oc_lowering* given : std::span(plugin.lowerings, plugin.lowering_count)) {
    const oc_lowering lowering = given != nullptr ? widened(*given) : oc_lowering{};
    if (!lowering.device || !lowering.op) return "the size, the device or the op of a lowering";
  }
  for (const oc_target* given : std::span(plugin.targets, plugin.target_count)) {
    const oc_target target = given != nullptr ? widened(*given) : oc_target{};
    if (!target.name || !is_identifier(target.name) || !target.upload || !target.download ||
        !target.shader_suffix || !target.shader_definition || !target.build_script) {
      return "a field of a target";
    }
  }
  return "";
}

// Built-in rewrites go by their own names, so that moving one to another plugin changes nothing.
// The others come after them, and keep the order in which they were loaded and listed.
auto rank(const Rewrite& rewrite) {
  const oc_rewrite& entry = rewrite.functions;
  const bool built_in = rewrite.plugin->built_in;
  return std::tuple(entry.stage, *entry.op == '\0', !built_in,
                    std::string_view(built_in ? entry.name : ""));
}

}  // namespace

std::string describe(const Plugin& plugin) {
  return fmt::format("the plugin {}{}", plugin.name,
                     plugin.built_in ? "" : fmt::format(" ({})", plugin.file.string()));
}

std::string describe(const Rewrite& rewrite) {
  return fmt::format("{:?} of {}", std::string_view(rewrite.functions.name),
                     describe(*rewrite.plugin));
}

std::string describe_override(const Op& op) {
  return fmt::format("{} overrides {}", describe(*op.plugin), op.functions.op);
}

void Registry::load_folder(const std::filesystem::path& folder, bool built_in) {
  if (!std::filesystem::exists(folder)) {
    refuse("the plugin folder {} does not exist", folder.string());
  }
  if (!std::filesystem::is_directory(folder)) {
    refuse("{} is a file: name the folder that holds the plugin", folder.string());
  }
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == boost::dll::shared_library::suffix()) files.push_back(entry);
  }
  std::ranges::sort(files);
  const auto earlier = std::ssize(rewrites_);
  for (const std::filesystem::path& file : files) {
    load(file, built_in);
  }
  // The names of a folder's plugins decide among them, and not those of their files.
  std::ranges::stable_sort(rewrites_.begin() + earlier, rewrites_.end(), {},
                           [](const Rewrite& rewrite) { return rewrite.plugin->name; });
  std::ranges::stable_sort(rewrites_, {}, rank);
}

void Registry::load(const std::filesystem::path& file, bool built_in) {
  const auto library = std::make_shared<boost::dll::shared_library>();
  try {
    library->load(std::filesystem::absolute(file), boost::dll::load_mode::rtld_now);
  } catch (const std::system_error& error) {
    refuse("the plugin {} does not load: {}", file.string(), loader_message(error));
  }
  if (!library->has("onnxconv_plugin")) {
    refuse("{} is not a plugin: it does not export onnxconv_plugin", file.string());
  }
  const oc_plugin* given =
      library->get<decltype(onnxconv_plugin)>("onnxconv_plugin")(&host_table());
  if (given == nullptr) refuse("the plugin {} declined to load", file.string());
  if (given->abi_version > OC_ABI_VERSION) {
    refuse("the plugin {} has ABI version {}, but this onnxconv knows only up to {}: upgrade it",
           file.string(), given->abi_version, OC_ABI_VERSION);
  }
  const oc_plugin description = widened(*given);
  for (const std::string& gap : {find_gap(description), find_device_gap(description)}) {
    if (!gap.empty()) refuse("the plugin {} is incomplete: it lacks {}", file.string(), gap);
  }
  Plugin& plugin = plugins_.emplace_back(description.name, file, built_in, "", library);

  for (const oc_op* op : std::span(description.ops, description.op_count)) {
    std::deque<Op>& forms = ops_[op->op];
    const bool overrides =
        std::ranges::any_of(forms, [&](const Op& form) { return overlap(form.functions, *op); });
    if (overrides && built_in) refuse("two built-in plugins have the op {}", op->op);
    forms.push_back({widened(*op), &plugin, overrides});
  }
  for (const oc_rewrite* rewrite : std::span(description.rewrites, description.rewrite_count)) {
    rewrites_.push_back({widened(*rewrite), &plugin});
  }
  for (const oc_lowering* each : std::span(description.lowerings, description.lowering_count)) {
    lowerings_[{each->device, each->op}].push_back({widened(*each), &plugin});
  }
  for (const oc_target* target : std::span(description.targets, description.target_count)) {
    targets_[target->name] = widened(*target);
  }
  const bool emits = description.op_count > 0 || description.lowering_count > 0;
  const std::span kernels(description.kernels, description.kernel_count);
  std::ranges::move(sources_.add(plugin, kernels, emits), std::back_inserter(warnings_));
  if (source("onnxconv/kernels/" + plugin.name + ".hpp") != nullptr) {
    plugin.default_kernel = plugin.name + ".hpp";
  }
}

const Op* Registry::find(std::string_view op, int64_t opset) const {
  const auto forms = ops_.find(op);
  if (forms == ops_.end()) return nullptr;
  const auto found =
      std::find_if(forms->second.rbegin(), forms->second.rend(), [&](const Op& form) {
        return form.functions.first_opset <= opset && opset <= form.functions.last_opset;
      });
  return found == forms->second.rend() ? nullptr : &*found;
}

std::span<const Lowering> Registry::lowerings(const std::string& device,
                                              const std::string& op) const {
  const auto found = lowerings_.find({device, op});
  return found != lowerings_.end() ? std::span(found->second) : std::span<const Lowering>();
}

const Op* Registry::find_newest(std::string_view op) const {
  const auto forms = ops_.find(op);
  if (forms == ops_.end()) return nullptr;
  return find(op, std::ranges::max(forms->second, {}, [](const Op& form) {
                    return form.functions.last_opset;
                  }).functions.last_opset);
}

}  // namespace onnxconv::core
