#include "console.hpp"

#include <unistd.h>

#include <algorithm>

namespace lanewise::cli {
namespace {

constexpr const char* erase_line = "\r\033[K";

}  // namespace

void print_table(std::FILE* stream, const Table& table) {
  std::size_t width = 0;
  for (const auto& [name, value] : table) width = std::max(width, name.size());
  for (const auto& [name, value] : table) fmt::print(stream, "{:{}}  {}\n", name, width, value);
}

std::string describe_device(Device device, const Execution& execution) {
  if (device.is_cuda()) return to_string(device);
  const int threads = execution.threads > 0 ? execution.threads : default_threads();
  return fmt::format("cpu ({}, {} thread{})", to_string(default_instruction_set()), threads,
                     threads == 1 ? "" : "s");
}

Console::Console(const RunSettings& settings) : execution_(settings.execution), quiet_(settings.quiet) {
  if (!quiet_ && isatty(STDERR_FILENO) != 0) {
    execution_.progress = [this](const Progress& progress) { show_progress(progress); };
  }
}

void Console::summarise(Table table, const std::vector<std::string>& notes) {
  clear_progress();
  if (quiet_) return;
  table.emplace_back("time",
                     fmt::format("{:.3f} s", std::chrono::duration<double>(Clock::now() - start_).count()));
  for (const std::string& note : notes) table.emplace_back("note", note);
  print_table(stderr, table);
}

void Console::show_progress(const Progress& progress) {
  constexpr std::chrono::milliseconds interval(50);
  if (Clock::now() - last_shown_ < interval) return;
  last_shown_ = Clock::now();
  showing_ = true;
  const std::string count = progress.total > 1 ? fmt::format(" {}/{}", progress.done, progress.total) : "";
  fmt::print(stderr, "{}{}{}", erase_line, progress.stage, count);
}

void Console::clear_progress() {
  if (std::exchange(showing_, false)) std::fputs(erase_line, stderr);
}

}  // namespace lanewise::cli
