#pragma once

#include <deque>
#include <set>

#include "orbits/lease.hpp"

namespace lanewise::orbits::engine {

/// An `Integration` whose work is done by every rank. Running systems wait in a queue, and a worker that
/// falls free takes its share from the front, so all of them near their ends together.
class SharedRun {
 public:
  /// It goes on from where `whole` stands, which is an integration of `problem`. A worker's failure is put in
  /// `fault`. Once that is set, by anyone, no more is handed out.
  SharedRun(const Ranks& ranks, Integration& whole, Problem problem, const Execution& execution,
            std::exception_ptr& fault);

  [[nodiscard]] bool done() const { return running_ == 0 && unheard_ == 0; }
  /// Whether work is still on its way back.
  [[nodiscard]] bool awaits_work() const;
  void advance();
  Records take_records() { return std::exchange(found_, {}); }
  const std::vector<double>& checkpoint();
  Result result();

 private:
  struct Worker {
    /// Empty until it is heard from.
    Offer offer;
    std::vector<Index> systems;
    ranks::Clock::time_point due;
  };

  /// Calls `visit(place in the checkpoint, place in the systems' own, count)` for each piece of their state.
  template <class Visit>
  void for_each_piece(std::span<const Index> systems, const Visit& visit) const;
  [[nodiscard]] const Track& track_of(Index system) const;
  void hear(const ranks::Crew::News& news);
  void enlist(int rank, Offer offer);
  void take_back(Worker& worker, Return returned);
  void lend(int rank);

  Integration* whole_;
  Problem problem_;
  Execution execution_;
  std::exception_ptr* fault_;
  ranks::Clock::time_point start_ = ranks::Clock::now();

  std::vector<double> checkpoint_;
  Records found_;
  std::deque<Index> queue_;
  /// In the queue or lent.
  Index running_ = 0;
  double first_progress_ = 0;
  double total_progress_ = 0;

  std::vector<Worker> workers_;
  std::deque<int> free_;
  std::set<std::string> gpus_;
  int unheard_;
  /// Those that work, or may yet offer to.
  int hands_;
  ranks::Crew crew_;
};

}  // namespace lanewise::orbits::engine
