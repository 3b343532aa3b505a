#include "orbits/shared_run.hpp"

#include "core/context.hpp"
#include "lanewise/orbit_elements.hpp"
#include "orbits/checkpoint.hpp"
#include "orbits/elements_rows.hpp"
#include "orbits/host.hpp"

namespace lanewise::orbits::engine {
namespace {

using ranks::Clock;
using Seconds = std::chrono::duration<double>;

/// How long a lease lasts. A worker that has run out waits this long for systems, so it is a small part of
/// the run so far and of what is left; but never so short that passing the state to and fro would count.
double lease_seconds(Seconds so_far, double left_over_done, Index state_bytes, int workers) {
  constexpr double bytes_per_second = 1e9;
  return std::max(std::min(so_far.count() * std::min(0.02, left_over_done / 8), 0.5),
                  std::max(50, 4 * workers) * static_cast<double>(state_bytes) / bytes_per_second);
}

}  // namespace

SharedRun::SharedRun(const Ranks& ranks, Integration& whole, Problem problem, const Execution& execution,
                     std::exception_ptr& fault)
    : whole_(&whole),
      problem_(std::move(problem)),
      execution_(execution),
      fault_(&fault),
      checkpoint_(whole.checkpoint()),
      workers_(ranks.size()),
      unheard_(ranks.size()),
      hands_(ranks.size()),
      crew_(ranks, execution, work_on_leases) {
  for (int rank = 0; rank < crew_.size(); ++rank) crew_.send(rank, ranks::pack(whole.device()));
  for (Index system = 0; system < problem_.ensemble->systems; ++system) {
    total_progress_ += track_of(system).progress();
    if (!track_of(system).done()) queue_.push_back(system);
  }
  // Only systems with equally many planets share a vector.
  std::ranges::sort(queue_, {},
                    [&](Index system) { return std::pair(problem_.ensemble->bodies_of(system), system); });
  running_ = std::ssize(queue_);
  first_progress_ = total_progress_;
}

const Track& SharedRun::track_of(Index system) const {
  return *reinterpret_cast<const Track*>(&checkpoint_[header_size + (system * problem_.plan.layout.size)]);
}

template <class Visit>
void SharedRun::for_each_piece(std::span<const Index> systems, const Visit& visit) const {
  Index in_whole = header_size;
  Index in_part = header_size;
  for (const Index width : {Index{problem_.plan.layout.size}, problem_.plan.velocity_columns}) {
    for (const Index system : systems) {
      visit(in_whole + (system * width), in_part, width);
      in_part += width;
    }
    in_whole += problem_.ensemble->systems * width;
  }
}

void SharedRun::lend(int rank) {
  Worker& worker = workers_[rank];
  const auto& [least, most, gpu] = worker.offer;
  const Index share = std::max(least, std::min(most, running_ / hands_ / least * least));
  const auto end = queue_.begin() + std::min(share, std::ssize(queue_));
  worker.systems.assign(queue_.begin(), end);
  queue_.erase(queue_.begin(), end);

  const auto of_these = [&](const std::vector<double>& values) {
    return values.size() <= 1 ? values : take_rows(values, problem_.ensemble->systems, worker.systems);
  };
  const Plan& plan = problem_.plan;
  Lease lease{.ensemble = select(*problem_.ensemble, worker.systems),
              .until = of_these(problem_.until),
              .options = problem_.options,
              .most_planets = problem_.most_planets,
              .layout = plan.layout};
  lease.options.step = of_these(problem_.options.step);
  lease.state.resize(header_size + (std::ssize(worker.systems) * (plan.layout.size + plan.velocity_columns)));
  for_each_piece(worker.systems, [&](Index in_whole, Index in_part, Index count) {
    std::copy_n(checkpoint_.begin() + in_whole, count, lease.state.begin() + in_part);
  });
  const Index bytes =
      (std::ssize(lease.state) * Index{sizeof(double)}) + (plan.sample_count * Index{sizeof(Sample)});
  const double left = static_cast<double>(problem_.ensemble->systems) - total_progress_;
  lease.seconds = lease_seconds(Clock::now() - start_,
                                left / std::max(total_progress_ - first_progress_, 1e-9), bytes, hands_);
  worker.due = Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(lease.seconds));
  crew_.send(rank, ranks::pack(lease));
}

void SharedRun::take_back(Worker& worker, Return returned) {
  const std::vector<Index> systems = std::exchange(worker.systems, {});
  for (const Index system : systems) total_progress_ -= track_of(system).progress();
  for_each_piece(systems, [&](Index in_whole, Index in_part, Index count) {
    std::copy_n(returned.state.begin() + in_part, count, checkpoint_.begin() + in_whole);
  });
  for (const Header at : {at_busy, at_total}) checkpoint_[at] += returned.state[at];
  for (const Index system : systems) {
    total_progress_ += track_of(system).progress();
    if (track_of(system).done()) {
      --running_;
    } else {
      queue_.push_back(system);
    }
  }
  for (Transit& transit : returned.records.transits) transit.system = systems[transit.system];
  for (Index& system : returned.records.snapshots.system) system = systems[system];
  append(found_, returned.records);
}

void SharedRun::enlist(int rank, Offer offer) {
  --unheard_;
  // Processes take turns on a GPU, so a second one there would only leave it half empty.
  if (offer.gpu.empty() || gpus_.insert(offer.gpu).second) {
    free_.push_back(rank);
  } else {
    --hands_;
  }
  workers_[rank].offer = std::move(offer);
}

void SharedRun::hear(const ranks::Crew::News& news) {
  Worker& worker = workers_[news.rank];
  if (news.failure || news.message.empty()) {
    const Error interruption(fmt::format("rank {} was interrupted", news.rank));
    if (!*fault_) *fault_ = news.failure ? news.failure : std::make_exception_ptr(interruption);
    worker.systems.clear();
  } else if (worker.offer.most == 0) {
    enlist(news.rank, ranks::unpack<Offer>(news.message));
  } else {
    take_back(worker, ranks::unpack<Return>(news.message));
    free_.push_back(news.rank);
  }
}

void SharedRun::advance() {
  constexpr Index most_bytes = 1 << 20;
  const auto deadline = Clock::now() + std::chrono::milliseconds(50);
  if (*fault_) crew_.interrupt();
  while (!done() && bytes_of(found_) < most_bytes) {
    const auto news = crew_.receive(deadline);
    if (!news) break;
    hear(*news);
    for (; !*fault_ && !free_.empty() && !queue_.empty(); free_.pop_front()) lend(free_.front());
  }
  report_progress(Context(execution_, Device::cpu()),
                  done() ? 1 : total_progress_ / static_cast<double>(problem_.ensemble->systems));
}

bool SharedRun::awaits_work() const {
  // A worker that was killed will never answer.
  const auto given_up = Clock::now() - std::chrono::seconds(3);
  return std::ranges::any_of(
      workers_, [&](const Worker& worker) { return !worker.systems.empty() && worker.due > given_up; });
}

const std::vector<double>& SharedRun::checkpoint() {
  seal(checkpoint_);
  return checkpoint_;
}

Result SharedRun::result() {
  whole_->restore(checkpoint());
  return whole_->result();
}

}  // namespace lanewise::orbits::engine
