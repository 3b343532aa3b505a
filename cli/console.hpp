#pragma once

#include <chrono>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "options.hpp"

namespace lanewise::cli {

using Table = std::vector<std::pair<std::string, std::string>>;

/// Names on the left, and values lined up on the right.
void print_table(std::FILE* stream, const Table& table);
/// "cpu (avx512, 8 threads)" or "cuda:0"
std::string describe_device(Device device, const Execution& execution);

/// What one command shows on stderr: progress while it runs, if that is a terminal, and then a summary.
class Console {
 public:
  explicit Console(const RunSettings& settings);
  Console(const Console&) = delete;
  Console(Console&&) = delete;
  Console& operator=(const Console&) = delete;
  Console& operator=(Console&&) = delete;
  ~Console() { clear_progress(); }

  /// The settings' own, reporting to this console.
  [[nodiscard]] const Execution& execution() const { return execution_; }
  /// Adds the notes, and the time since the console was made.
  void summarise(Table table, const std::vector<std::string>& notes = {});

 private:
  using Clock = std::chrono::steady_clock;

  void show_progress(const Progress& progress);
  void clear_progress();

  Execution execution_;
  bool quiet_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_{};
  bool showing_ = false;
};

}  // namespace lanewise::cli
