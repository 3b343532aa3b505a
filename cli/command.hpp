#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

// Commands describe themselves as data, so that only main.cpp has to compile CLI11.
namespace lanewise::cli {

constexpr int exit_success = 0;
constexpr int exit_bad_input = 1;
constexpr int exit_bad_usage = 2;

/// Stores an option's value, and throws if it is malformed.
using Setter = std::function<void(const std::string&)>;

enum class Count : std::uint8_t { optional, required, any, at_least_one };

struct Option {
  /// "-o,--output", or a positional argument's name.
  std::string names;
  /// What the help calls its value. Empty for a flag.
  std::string value;
  std::string help;
  Setter set;
  Count count = Count::optional;
};

using Options = std::vector<Option>;

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  Options options;
  /// Throws if the options contradict each other.
  std::function<void()> check{};
  /// Returns the exit status.
  std::function<int()> run;
};

Command recon_command();
Command maps_command();
Command whiten_command();
Command compress_command();
Command noise_command();
Command delays_command();
Command simulate_command();
Command fft_command();
Command convolve_command();
Command nufft_command();
Command solve_command();
Command root_command();
Command sort_command();
Command warp_command();
Command dtw_command();
Command align_command();
Command levenshtein_command();
/// A command called "orbits run" belongs to the one called "orbits", which comes before it.
std::vector<Command> orbits_commands();
Command info_command();
Command convert_command();
Command devices_command();

}  // namespace lanewise::cli
