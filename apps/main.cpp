// Picks the command, and turns what it throws into a message and an exit status.
#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "apps/commands/commands.hpp"
#include "core/error.hpp"
#include "core/suggestions.hpp"
#include "sdk/driver/library/to_folder.hpp"

namespace onnxconv::apps {
namespace {

// The first is the one that runs when none is named.
std::vector<Command> all_commands() {
  return {convert_command(),  run_command(),        verify_command(),  bench_command(),
          compile_command(),  quantize_command(),   inspect_command(), ops_command(),
          rewrites_command(), new_plugin_command(), path_command()};
}

void print_overview(FILE* stream, const std::vector<Command>& commands) {
  fmt::print(stream, "onnxconv turns an ONNX model into C++ source and a weights file.\n\n");
  for (const Command& command : commands) {
    fmt::print(stream, "  onnxconv {}\n      {}\n", command.usage, command.summary);
  }
  fmt::print(stream,
             "\n`onnxconv COMMAND --help` lists a command's options, and `onnxconv "
             "--version` prints the version.\n");
}

bool is_like_command(const std::string& word) {
  return !word.starts_with('-') && word.find_first_of("./") == std::string::npos &&
         !std::filesystem::exists(word);
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    print_overview(stderr, commands);
    return 2;
  }
  if (words[0] == "--version") {
    fmt::print("onnxconv {}\n", ONNXCONV_VERSION);
    return 0;
  }
  const auto named = std::ranges::find(commands, words[0], &Command::name);
  if (named != commands.end()) {
    words.erase(words.begin());
  } else if (is_like_command(words[0])) {
    std::set<std::string> names;
    for (const Command& command : commands) {
      names.emplace(command.name);
    }
    throw UsageError(fmt::format("{:?} is neither a command nor a file.{}", words[0],
                                 core::suggest(words[0], names)));
  }
  Command command = named != commands.end() ? *named : commands.front();
  command.options.front().options.push_back({"help,h", nullptr, "print this help"});

  Arguments arguments;
  arguments.parse(words, command.options);
  if (!arguments.has("help")) return command.run(arguments);
  if (named == commands.end()) {
    print_overview(stdout, commands);
  } else {
    fmt::print("usage: onnxconv {}\n{}\n", command.usage, command.summary);
  }
  fmt::print("{}", describe_options(command.options));
  return 0;
}

int complain(std::string_view message, int status) {
  fmt::print(stderr, "onnxconv: {}\n", message);
  return status;
}

}  // namespace
}  // namespace onnxconv::apps

int main(int count, char** words) {
  using onnxconv::apps::complain;
  try {
    const int status = onnxconv::apps::dispatch({words + 1, words + count});
    return std::fflush(stdout) == 0 ? status : complain("cannot write to standard output", 1);
  } catch (const onnxconv::apps::UsageError& error) {
    return complain(fmt::format("{}\nSee `onnxconv --help`.", error.what()), 2);
  } catch (const std::exception& error) {
    return complain(onnxconv::driver::describe_failure(error), 1);
  }
}
