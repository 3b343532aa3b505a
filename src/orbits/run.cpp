#include "orbits/run.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "core/require.hpp"
#include "lanes/dispatch.hpp"
#include "orbits/host.hpp"
#include "orbits/record.hpp"

namespace lanewise::orbits::engine {
namespace {

/// Past this a run would take days for each system, and the cells' times would lose their precision.
constexpr double most_steps = 1e13;
/// What a wave may take, which bounds the wait for Ctrl-C.
constexpr double wave_seconds = 0.1;
/// A full GPU does the work of about this many CPU cores.
constexpr double gpu_cores = 300;
/// Less work than this is left to one thread, since waking the others can cost far more on a busy machine.
constexpr double threaded_seconds = 2e-4;
constexpr Index steps_per_request = 4;
constexpr int longest_burst = 1 << 22;

Index record_bytes(const Problem& problem) {
  return (problem.plan.layout.size + problem.plan.velocity_columns) * Index{sizeof(double)};
}

Index slot_bytes(const Problem& problem) {
  return Index{sizeof(Request) + sizeof(Finding)} + (6 * Index{sizeof(double)} * problem.most_planets);
}

double typical_step(const Plan& plan, double step, double time_scale) {
  return plan.step_factor == 0 ? step : std::min(step, plan.step_factor * time_scale);
}

Device choose_device_for(const Problem& problem, const Execution& execution) {
  const Ensemble& ensemble = *problem.ensemble;
  // A GPU thread is some hundred times slower than a CPU lane, so it takes many systems to gain.
  const Index threads = execution.threads > 0 ? execution.threads : default_threads();
  if (execution.device || ensemble.systems < std::max<Index>(1024, 256 * threads))
    return choose_device(execution, {});
  constexpr Index samples = 64;
  double seconds = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    const Index system = sample * ensemble.systems / samples;
    const Frame frame(ensemble, system);
    const double r = length(frame.planet(0).x);
    const double step =
        typical_step(problem.plan, step_of(problem, frame, system), std::sqrt(r * r * r / frame.star()));
    seconds += std::abs(problem.until_of(system) - ensemble.time_of(system)) / step *
               problem.step_seconds(frame.planets());
  }
  return choose_device(execution, {}, seconds / samples * static_cast<double>(ensemble.systems),
                       2 * ensemble.systems * record_bytes(problem));
}

}  // namespace

Run::Run(Problem problem, const Execution& execution, std::span<const double> state)
    : problem_(std::move(problem)),
      execution_(execution),
      device_(choose_device_for(problem_, execution)),
      progress_(problem_.ensemble->systems) {
  const Context context(execution_, device_);
  allocate_on(context);
  if (!state.empty()) {
    load(state);
    return;
  }
  prepare_records(context);
  std::vector<Index> all(problem_.ensemble->systems);
  std::ranges::iota(all, 0);
  begin_round(std::move(all));
  for (Index first = 0; first < std::ssize(round_);) {
    const Job job = wave_at(context, first);
    launch(context, job, Job::Phase::start);
    first += job.count;
  }
  context.synchronize();
}

void Run::allocate_on(const Context& context) {
  Plan& plan = problem_.plan;
  const Index systems = problem_.ensemble->systems;
  const Index slot = slot_bytes(problem_);
  const bool posts_often = plan.transits || plan.sample_count > 0;
  // One slot for the end; a few alarms; or many outputs, with room for every planet to transit at once.
  const int least = (plan.has_stops() || posts_often ? 3 : 1) + (plan.transits ? problem_.most_planets : 0);
  if (context.on_gpu()) {
    const Index budget = std::max<Index>((posts_often ? 64 : 40) << 20, systems * 768);
    wave_size_ = std::min({systems, gpu_wave, budget / (slot * (posts_often ? least + 8 : least))});
    quota_ = posts_often
                 ? static_cast<int>(std::min<Index>(budget / (slot * std::max<Index>(wave_size_, 1)), 1024))
                 : least;
  } else {
    // Slots stay in each core's cache.
    quota_ = posts_often ? least + 32 : least;
    wave_size_ = std::min(
        systems, context.threads() * std::clamp<Index>((1 << 20) / (slot * quota_) / 8 * 8, 64, 1024));
  }
  require_memory(context, (systems * record_bytes(problem_)) + (wave_size_ * quota_ * slot), "the ensemble");

  records_ = {context, systems * plan.layout.size};
  samples_ = {context, problem_.samples};
  observed_transits_ = {context, problem_.observed_transits};
  velocities_ = {context,
                 std::vector(systems * plan.velocity_columns, std::numeric_limits<double>::quiet_NaN())};
  wave_systems_ = {context, wave_size_};
  requests_ = {context, wave_size_ * quota_};
  request_states_ = {context, wave_size_ * quota_ * 6 * problem_.most_planets};
  findings_ = {context, wave_size_ * quota_};
  outcomes_ = {context, wave_size_};
  plan.samples = samples_.data();
  plan.observed_transits = observed_transits_.data();
  plan.velocities = velocities_.data();
}

void Run::prepare_records(const Context& context) {
  const Index systems = problem_.ensemble->systems;
  const Index size = problem_.plan.layout.size;
  std::vector<double> staging(context.on_gpu() ? std::min(systems, staged_systems) * size : 0);
  double fewest_steps = longest_burst;
  for (Index first = 0; first < systems; first += staged_systems) {
    const Index end = std::min(systems, first + staged_systems);
    double* records = context.on_gpu() ? staging.data() : records_.data() + (first * size);
    for_each_system(context, first, end, [&](Index system) {
      prepare_record(problem_, system, records + ((system - first) * size));
    });
    for (Index system = first; system < end; ++system) {
      const auto& track = *reinterpret_cast<const Track*>(records + ((system - first) * size));
      fewest_steps = std::min(fewest_steps, track.span / track.step);
      // A NaN passes: the system then stops as a numerical failure, and the others go on.
      const double step = typical_step(problem_.plan, track.step, track.time_scale);
      if (track.span / step > most_steps) {
        fail("system {}: {:.3g} steps of {:.3g} lie between its time and until; the limit is {:.0e}", system,
             track.span / step, step, most_steps);
      }
    }
    if (context.on_gpu()) {
      copy_bytes(context, records_.data() + (first * size), records,
                 (end - first) * size * Index{sizeof(double)});
      context.synchronize();
    }
  }
  // With nothing to stop it early, no lane falls idle before the shortest run ends.
  if (!problem_.plan.has_stops()) burst_ = std::max(burst_, static_cast<int>(fewest_steps) + 3);
}

void Run::begin_round(std::vector<Index> systems) {
  const auto planets = [&](Index system) { return planets_of(system); };
  if (!std::ranges::is_sorted(systems, {}, planets))
    std::ranges::sort(systems, {}, [&](Index system) { return std::pair(planets(system), system); });
  round_ = std::move(systems);
  next_in_round_ = 0;
  survivors_.clear();
}

Job Run::wave_at(const Context& context, Index first) {
  const int planets = planets_of(round_[first]);
  const std::span rest = std::span(round_).subspan(first, std::min(wave_size_, std::ssize(round_) - first));
  const Index count =
      std::ranges::partition_point(rest, [&](Index system) { return planets_of(system) == planets; }) -
      rest.begin();
  copy_bytes(context, wave_systems_.data(), rest.data(), count * Index{sizeof(Index)});

  // Lanes that run side by side take as long as one.
  const double cores = context.on_gpu() ? gpu_cores : context.threads();
  const double in_turn = std::max(static_cast<double>(count) / cores, context.on_gpu() ? 150.0 : 8.0);
  const double longest = std::max(16.0, wave_seconds / (in_turn * problem_.step_seconds(planets)));
  return {.plan = problem_.plan,
          .records = records_.data(),
          .systems = wave_systems_.data(),
          .count = count,
          .planets = planets,
          .burst = static_cast<int>(std::min<double>(burst_, longest)),
          .quota = quota_,
          .requests = requests_.data(),
          .request_states = request_states_.data(),
          .findings = findings_.data(),
          .outcomes = outcomes_.data()};
}

void Run::launch(const Context& context, Job job, Job::Phase phase) const {
  job.phase = phase;
  if (!problem_.is_hermite()) {
    SplittingRegisterJob::suits(job) ? run(context, SplittingRegisterJob{job})
                                     : run(context, SplittingJob{job});
    return;
  }
#if LANEWISE_WITH_CUDA
  if (context.on_gpu() && HermiteRegisterJob::suits(job)) {
    run_on<Target::cuda>(context, HermiteRegisterJob{job});
    return;
  }
#endif
  run(context, HermiteJob{job});
}

void Run::run_wave(const Context& context) {
  Job job = wave_at(context, next_in_round_);
  const auto worth_threads = [&](Index steps) {
    return static_cast<double>(steps) * problem_.step_seconds(job.planets) > threaded_seconds;
  };
  job.threaded = worth_threads(job.count * std::min<Index>(job.burst, 2 * last_burst_));
  launch(context, job, Job::Phase::burst);
  if (!context.on_gpu()) {
    job.threaded =
        worth_threads(steps_per_request *
                      std::transform_reduce(job.outcomes, job.outcomes + job.count, Index{0}, std::plus{},
                                            [](const Outcome& outcome) { return outcome.requests; }));
  }
  launch(context, job, Job::Phase::inspect);
  std::vector<Outcome> staging;
  const Outcome* outcomes = on_host(context, job.outcomes, job.count, staging);
  if (wants_findings()) gather_findings(context, job, outcomes);

  const Index width = context.on_gpu() ? 32 : vector_bytes(context.target()) / Index{sizeof(double)};
  warp::Utilisation use;
  for (Index first = 0; first < job.count; first += width) {
    Index issued = 0;
    for (Index place = first; place < std::min(job.count, first + width); ++place) {
      const Outcome& outcome = outcomes[place];
      const Index system = round_[next_in_round_ + place];
      issued = std::max<Index>(issued, outcome.steps);
      use.busy += outcome.useful_steps;
      total_progress_ += outcome.progress - std::exchange(progress_[system], outcome.progress);
      if (!outcome.done) survivors_.push_back(system);
    }
    use.total += issued * width;
    round_use_.total += issued * std::min(width, job.count - first);
  }
  use_ += use;
  last_burst_ = use.total / round_up(job.count, width);
  round_use_.busy += use.busy;
  next_in_round_ += job.count;
  if (next_in_round_ == std::ssize(round_)) {
    retune_burst();
    begin_round(std::exchange(survivors_, {}));
  }
}

/// Long bursts spread the cost of loading and packing; short ones refill the lanes of stopped systems sooner.
void Run::retune_burst() {
  const double idle = 1 - std::exchange(round_use_, {}).share();
  if (idle > 0.07) burst_ = std::max(32, burst_ / 2);
  if (idle < 0.03) burst_ = std::min(longest_burst, burst_ * 2);
}

void Run::advance() {
  using Clock = std::chrono::steady_clock;
  const Context context(execution_, device_);
  const auto deadline = Clock::now() + std::chrono::milliseconds(50);
  constexpr std::size_t most_records = 1 << 15;
  while (!done()) {
    run_wave(context);
    if (Clock::now() > deadline || found_.transits.size() + found_.snapshots.time.size() > most_records)
      break;
  }
  report_progress(context, done() ? 1 : total_progress_ / static_cast<double>(progress_.size()));
}

}  // namespace lanewise::orbits::engine
