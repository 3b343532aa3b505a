#pragma once

#include <array>
#include <csignal>

#include "lanewise/io.hpp"

namespace lanewise::cli {

/// Ctrl-C normally ends the program at once. While one of these lives it cancels the write instead, so that
/// the unfinished files are removed, and ends the program afterwards.
class DeferredInterrupts {
 public:
  explicit DeferredInterrupts(Execution execution);
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts(DeferredInterrupts&&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(DeferredInterrupts&&) = delete;
  ~DeferredInterrupts();

  [[nodiscard]] const Execution& execution() const { return execution_; }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
  Execution execution_;
  std::array<struct sigaction, signals.size()> previous_{};
};

inline void write_outputs(const std::vector<io::Output>& outputs, const Execution& execution) {
  io::write(outputs, DeferredInterrupts(execution).execution());
}

}  // namespace lanewise::cli
