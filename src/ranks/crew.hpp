// Workers ask, and the leader answers. The leader's own share is done by a worker like any other, on a second
// thread, so that it is free to answer at once.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "ranks/waiting.hpp"

namespace lanewise::ranks {

/// A worker's line to the leader. One thread at a time may use it.
struct Line {
  std::function<void(Message)> send;
  /// Waits for the leader's next message. Nothing once the worker is dismissed.
  std::function<std::optional<Message>()> receive;
};

/// For a rank other than the leader.
Line line_to_leader(const Ranks& ranks);

/// The leader's side. It dismisses the workers when it goes.
class Crew {
 public:
  using Work = std::function<void(const Line&, const Execution&)>;

  struct News {
    int rank = 0;
    Message message{};
    /// If set, that worker is gone.
    std::exception_ptr failure{};
  };

  Crew(const Ranks& ranks, const Execution& execution, Work own_work);
  Crew(const Crew&) = delete;
  Crew(Crew&&) = delete;
  Crew& operator=(const Crew&) = delete;
  Crew& operator=(Crew&&) = delete;
  ~Crew();

  [[nodiscard]] int size() const { return ranks_->size(); }
  void send(int rank, Message message);
  std::optional<News> receive(Clock::time_point deadline);
  /// Cancels the leader's own worker. The others have their own signals.
  void interrupt() { interrupted_ = true; }

 private:
  void work(const Work& own_work, Execution execution);
  void post(News news);

  const Ranks* ranks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Message> to_own_;
  std::deque<News> from_own_;
  bool dismissed_ = false;
  std::atomic<bool> interrupted_ = false;
  std::jthread own_;
};

}  // namespace lanewise::ranks
