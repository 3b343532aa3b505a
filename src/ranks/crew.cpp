#include "ranks/crew.hpp"

#include <omp.h>

#include "core/require.hpp"

namespace lanewise::ranks {
namespace {

template <class T>
T take_first(std::deque<T>& queue) {
  T first = std::move(queue.front());
  queue.pop_front();
  return first;
}

}  // namespace

Line line_to_leader(const Ranks& ranks) {
  require(!ranks.leads(), "the leader cannot assist itself");
  Transport* const transport = ranks.transport();
  return {.send = [=](const Message& message) { transport->send(0, Tag::work, message); },
          .receive = [=, dismissed = false]() mutable -> std::optional<Message> {
            if (dismissed) return std::nullopt;
            Letter letter = await_letter(*transport);
            dismissed = letter.tag != Tag::work;
            if (dismissed) return std::nullopt;
            return std::move(letter.message);
          }};
}

Crew::Crew(const Ranks& ranks, const Execution& execution, Work own_work) : ranks_(&ranks) {
  require(ranks.leads(), "only rank 0 hands out work");
  own_ = std::jthread([this, execution, own_work = std::move(own_work), threads = default_threads()] {
    omp_set_num_threads(threads);
    work(own_work, execution);
  });
}

Crew::~Crew() {
  interrupt();
  for (int rank = 1; rank < size(); ++rank) ranks_->transport()->send(rank, Tag::dismissal, {});
  const std::scoped_lock lock(mutex_);
  dismissed_ = true;
  changed_.notify_all();
}

void Crew::work(const Work& own_work, Execution execution) {
  execution.progress = [this](const Progress&) {
    if (interrupted_) throw Error("interrupted");
  };
  const Line line{.send = [this](Message message) { post({.message = std::move(message)}); },
                  .receive = [this]() -> std::optional<Message> {
                    std::unique_lock lock(mutex_);
                    changed_.wait(lock, [this] { return dismissed_ || !to_own_.empty(); });
                    if (dismissed_) return std::nullopt;
                    return take_first(to_own_);
                  }};
  try {
    own_work(line, execution);
  } catch (...) {
    post({.failure = std::current_exception()});
  }
}

void Crew::post(News news) {
  const std::scoped_lock lock(mutex_);
  from_own_.push_back(std::move(news));
  changed_.notify_all();
}

void Crew::send(int rank, Message message) {
  if (rank > 0) {
    ranks_->transport()->send(rank, Tag::work, message);
    return;
  }
  const std::scoped_lock lock(mutex_);
  to_own_.push_back(std::move(message));
  changed_.notify_all();
}

std::optional<Crew::News> Crew::receive(Clock::time_point deadline) {
  const auto start = Clock::now();
  for (Clock::duration pause{}; Clock::now() < deadline; pause = pause_since(start)) {
    if (std::unique_lock lock(mutex_); changed_.wait_for(lock, pause, [this] { return !from_own_.empty(); }))
      return take_first(from_own_);
    auto letter = ranks_->transport()->poll();
    if (!letter) continue;
    if (letter->tag == Tag::work) return News{.rank = letter->from, .message = std::move(letter->message)};
    const std::string error(letter->message.begin(), letter->message.end());
    return News{.rank = letter->from,
                .failure = letter->tag == Tag::refusal ? std::make_exception_ptr(InvalidArgument(error))
                                                       : std::make_exception_ptr(Error(error))};
  }
  return std::nullopt;
}

}  // namespace lanewise::ranks
