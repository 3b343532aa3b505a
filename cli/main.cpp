#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "command.hpp"
#include "lanewise/version.hpp"
#include "launch.hpp"

namespace lanewise::cli {
namespace {

/// `current` is set to the name of each option as it is read, for the message if that fails.
void add_option(CLI::App& app, const Option& option, std::string& current) {
  if (option.value.empty()) {
    app.add_flag_callback(option.names, [&option] { option.set(""); }, option.help);
    return;
  }
  const auto read = [&option, &current](const CLI::results_t& values) {
    current = option.names.substr(option.names.find(',') + 1) + ": ";
    for (const std::string& value : values) option.set(value);
    current.clear();
    return true;
  };
  CLI::Option* const added = app.add_option(option.names, read, option.help)->type_name(option.value);
  added->required(option.count == Count::required || option.count == Count::at_least_one);
  if (option.value == "A B") added->type_size(2);
  if (option.count == Count::any || option.count == Count::at_least_one) added->take_all();
}

/// The parser of a command that has been added, or of the program for no name.
CLI::App& parser_of(CLI::App& app, const std::string& name) {
  if (name.empty()) return app;
  const std::size_t space = std::min(name.find(' '), name.size());
  return parser_of(*app.get_subcommand(name.substr(0, space)), name.substr(std::min(space + 1, name.size())));
}

void add_commands(CLI::App& app, const std::vector<Command>& commands, const std::vector<std::string>& words,
                  std::string& current_option) {
  app.description("Lanewise reconstructs MRI scans on SIMD CPUs and CUDA GPUs.");
  app.set_version_flag("--version", fmt::format("lanewise {}", version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  for (const Command& command : commands) {
    const std::size_t own = command.name.find(' ') + 1;
    CLI::App& parent = parser_of(app, command.name.substr(0, own));
    CLI::App& subcommand = *parent.add_subcommand(command.name.substr(own), command.summary);
    subcommand.footer("Examples:\n" + command.examples);
    // Adding every command's options would take a quarter of a short run.
    if (!std::ranges::contains(words, command.name.substr(own))) continue;
    for (const Option& option : command.options) add_option(subcommand, option, current_option);
  }
  app.footer("Run 'lanewise COMMAND --help' for a command's options and examples.");
}

/// Last first, as CLI11 takes them. A space keeps the expression of `root '-x + 1'` from being read as
/// options.
std::vector<std::string> arguments_of(int argc, char** argv) {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  if (words.size() > 1 && words[0] == "root") {
    std::string& word = words[1];
    const bool is_option = word.starts_with("--") || (word.find_first_of("^*(+ ") == std::string::npos &&
                                                      word.find_first_of("oqh") == 1);
    if (word.starts_with('-') && !is_option) word.insert(0, " ");
  }
  return {words.rbegin(), words.rend()};
}

/// At exit, a full disk would go unnoticed.
void flush_results() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot print");
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  using namespace lanewise::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // a write past the limit then fails, and is cleaned up
  std::unique_ptr<CLI::App> app;
  std::string current_option;
  bool running = true;
  try {
    join_ranks({argv + std::min(argc, 1), argv + argc});
    running = false;
    std::vector commands{recon_command(),       maps_command(),   whiten_command(),   compress_command(),
                         noise_command(),       delays_command(), simulate_command(), fft_command(),
                         convolve_command(),    nufft_command(),  solve_command(),    root_command(),
                         sort_command(),        warp_command(),   dtw_command(),      align_command(),
                         levenshtein_command(), info_command(),   convert_command(),  devices_command()};
    for (Command& command : orbits_commands()) commands.insert(commands.end() - 3, std::move(command));
    app = std::make_unique<CLI::App>("", "lanewise");
    std::vector<std::string> words = arguments_of(argc, argv);
    add_commands(*app, commands, words, current_option);
    try {
      app->parse(std::move(words));
    } catch (const CLI::Success& request) {  // --help or --version
      running = true;
      if (ranks().leads()) app->exit(request);
      flush_results();
      ranks().finish();
      return exit_success;
    }
    for (const Command& command : commands) {
      if (!command.run || !parser_of(*app, command.name).parsed()) continue;
      if (command.check) command.check();
      refuse_unshared(command.name);
      running = true;
      const int status = command.run();
      flush_results();
      ranks().finish();
      return status;
    }
    std::fputs(app->help().c_str(), stderr);
    return exit_bad_usage;
  } catch (const std::exception& error) {
    const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    const std::string message = current_option + (no_memory ? "out of memory" : error.what());
    const bool is_refusal = dynamic_cast<const lanewise::InvalidArgument*>(&error) != nullptr;
    if (running) return end_with_error(message, exit_bad_input, is_refusal);
    return end_with_error(message + "\nRun with --help for the options.", exit_bad_usage, is_refusal);
  }
}
