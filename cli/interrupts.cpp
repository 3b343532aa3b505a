#include "interrupts.hpp"

#include <atomic>

#include "lanewise/error.hpp"

namespace lanewise::cli {
namespace {

std::atomic<int> received_signal = 0;

}  // namespace

DeferredInterrupts::DeferredInterrupts(Execution execution) : execution_(std::move(execution)) {
  execution_.progress = [](const Progress&) {
    if (received_signal != 0) throw Error("interrupted");
  };
  struct sigaction defer{};
  defer.sa_handler = [](int number) { received_signal = number; };
  defer.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals.at(i), nullptr, &previous_.at(i));
    if (previous_.at(i).sa_handler != SIG_IGN) sigaction(signals.at(i), &defer, nullptr);  // as under nohup
  }
}

DeferredInterrupts::~DeferredInterrupts() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals.at(i), &previous_.at(i), nullptr);
  if (received_signal != 0) std::raise(received_signal);
}

}  // namespace lanewise::cli
