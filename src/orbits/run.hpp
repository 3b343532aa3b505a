#pragma once

#include "core/memory.hpp"
#include "lanewise/warp.hpp"
#include "orbits/problem.hpp"

namespace lanewise::orbits::engine {

/// Takes an ensemble through rounds. A round gives every running system one burst, a wave of them at a time,
/// and the next round packs those that are left into full vectors again.
class Run {
 public:
  /// With a `state`, laid out as a checkpoint but unchecked, it goes on from there.
  Run(Problem problem, const Execution& execution, std::span<const double> state = {});

  [[nodiscard]] bool done() const { return round_.empty(); }
  [[nodiscard]] Device device() const { return device_; }
  void advance();
  Records take_records() { return std::exchange(found_, {}); }
  [[nodiscard]] Result result() const;
  /// Runs to the end, and gives the result with its records.
  Result finish();

  [[nodiscard]] std::vector<double> checkpoint() const;
  void restore(std::span<const double> checkpoint);

 private:
  [[nodiscard]] int planets_of(Index system) const { return problem_.ensemble->bodies_of(system) - 1; }
  [[nodiscard]] bool wants_findings() const {
    return problem_.options.transits || !problem_.options.snapshot_times.empty();
  }
  void allocate_on(const Context& context);
  void prepare_records(const Context& context);
  void load(std::span<const double> checkpoint);
  void begin_round(std::vector<Index> systems);
  /// The wave of the round that begins at `first`.
  Job wave_at(const Context& context, Index first);
  void launch(const Context& context, Job job, Job::Phase phase) const;
  void run_wave(const Context& context);
  void gather_findings(const Context& context, const Job& job, const Outcome* outcomes);
  void retune_burst();

  Problem problem_;
  Execution execution_;
  Device device_;
  Index wave_size_ = 0;
  int quota_ = 0;
  int burst_ = 64;
  /// The steps that the last wave took, which its slots may have cut short.
  Index last_burst_ = std::numeric_limits<int>::max();

  Buffer<double> records_;
  Buffer<Sample> samples_;
  Buffer<ObservedTransit> observed_transits_;
  Buffer<double> velocities_;
  Buffer<Index> wave_systems_;
  Buffer<Request> requests_;
  Buffer<double> request_states_;
  Buffer<Finding> findings_;
  Buffer<Outcome> outcomes_;

  /// By number of planets.
  std::vector<Index> round_;
  Index next_in_round_ = 0;
  std::vector<Index> survivors_;
  std::vector<float> progress_;
  double total_progress_ = 0;
  warp::Utilisation round_use_;
  warp::Utilisation use_;
  Records found_;
};

}  // namespace lanewise::orbits::engine
