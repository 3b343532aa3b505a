// What the host and the kernels share.
//
// A system's run is cut into cells of one step each. A *burst* takes it through many cells with its state in
// registers, and only posts a request where something may happen in a cell. An *inspection* then serves the
// requests from copies of the state, so that no output can change an orbit.
//
// Kernels see planets alone, sorted outwards and relative to their star, with masses times G. They run
// forwards from 0: a backward run has its velocities reversed.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "core/portable.hpp"
#include "lanewise/orbits.hpp"

namespace lanewise::orbits::engine {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr int max_planets = max_bodies - 1;
/// The most planets whose pair loops are unrolled.
inline constexpr int most_unrolled = 9;

/// One system's scalars. A checkpoint holds them as they are, so all are doubles.
struct Track {
  double planets = 0;
  double star = 0;
  double start = 0;
  double direction = 1;
  double span = 0;
  double step = 0;
  /// Of the innermost planet at the start: √(r³/μ).
  double time_scale = 0;
  /// With a planet's own reach, it covers the distance at which that planet and the star stop the run.
  double star_reach = 0;

  double steps = 0;
  /// For adaptive steps: a compensated sum, and the step that the last state called for.
  double elapsed = 0;
  double elapsed_low = 0;
  double pace = 0;
  /// The largest G·m/r³ met, with the star's weighted.
  double strain = 0;
  /// The next cell in which to look for a fast passage.
  double next_look = 0;
  /// For MEGNO: what rescaling has taken from ln δ, ∫ ln δ dt, and ∫ Y dt.
  double log_offset = 0;
  double log_integral = 0;
  double megno_integral = 0;

  /// When the next sample or the end comes.
  double due = 0;
  double next_sample = 0;
  /// The last cell whose alarm and transits have been posted.
  double screened = -1;
  /// The last cell that matters, once that is known, and whether all its requests have been posted.
  double last_cell = infinity;
  double closed = 0;

  double status = static_cast<double>(Status::running);
  double stop = 0;
  double stop_steps = 0;
  double stop_strain = 0;
  double stop_megno = 0;
  /// Planets count from 0, and the star is -1.
  double first_body = -1;
  double second_body = -1;
  double chi_square = 0;
  /// Σ residual/σ² over the radial velocities.
  double velocity_residual = 0;

  [[nodiscard]] LANEWISE_HD bool running() const { return status == static_cast<double>(Status::running); }
  [[nodiscard]] LANEWISE_HD bool done() const { return !running() && (closed != 0 || steps > last_cell); }
  [[nodiscard]] LANEWISE_HD float progress() const {
    return running() && elapsed < span ? static_cast<float>(elapsed / span) : 1;
  }
};

inline constexpr int track_size = sizeof(Track) / sizeof(double);

/// One planet's transits so far.
struct TransitCount {
  double epoch = 0;
  double last_time = -infinity;
  /// The observed transits that are not yet matched.
  double next_observed = 0;
  double end_observed = 0;
};

/// A system's record is its `Track`, and then arrays over its planets, which begin at these offsets.
struct Layout {
  int mass = 0;
  int reach = 0;    ///< two planets' reaches cover their limit, and what their pull can add in a step
  int limit = 0;    ///< by `pair_index`: the distance that stops the run
  int state = 0;    ///< position and velocity, each followed by the integrator's memory if it keeps one
  int tangent = 0;  ///< likewise
  int sky = 0;      ///< x·vx + y·vy at the last state
  int counts = 0;   ///< `TransitCount`
  int ends = 0;     ///< position and velocity: at the start, and once it is reached at the stop
  int size = 0;
};

/// For inner < outer, where the star is -1.
LANEWISE_INLINE constexpr int pair_index(int inner, int outer) {
  return (outer * (outer + 1) / 2) + inner + 1;
}

/// A drift, and then kicks and drifts in turn, as shares of a step.
struct Scheme {
  static constexpr int most_kicks = 10;
  int kicks = 0;
  double first_drift = 0;
  std::array<double, most_kicks> kick{};
  std::array<double, most_kicks> drift{};
};

struct Schemes {
  Scheme enter;       ///< from the true state at time 0 to the first cell's
  Scheme step;        ///< from one cell's state to the next one's; it begins with a kick
  Scheme leave;       ///< from a cell's state to the true one at `Plan::exit_time`
  Scheme bare_leave;  ///< likewise with no corrector, which would reach into a coming encounter
  Scheme move;        ///< between true states up to a step apart
};

struct Sample {
  enum class Kind : std::uint8_t { snapshot, velocity, observed_velocity };
  double time = 0;
  Kind kind = Kind::snapshot;
  Index column = 0;
  double observed = 0;
  double weight = 0;
};

struct ObservedTransit {
  double time = 0;
  double weight = 0;
};

/// Adds to χ² the observed transits up to a transit at `time`, each against the nearer of it and the last
/// one.
LANEWISE_INLINE void match_transits(const ObservedTransit* observed, double time, TransitCount& count,
                                    double& chi_square) {
  for (; count.next_observed < count.end_observed; ++count.next_observed) {
    const ObservedTransit& seen = observed[static_cast<Index>(count.next_observed)];
    if (seen.time > time) break;
    const double early = time - seen.time;
    const double late = seen.time - count.last_time;
    const double residual = early < late ? early : late;
    chi_square += residual * residual * seen.weight;
  }
  count.last_time = time;
}

/// What holds for every system of a run.
struct Plan {
  Layout layout;
  Schemes schemes;
  /// Where in its cell a state stands, and where `leave` puts it, as shares of the step.
  double state_time = 0;
  double exit_time = 0;
  bool compensated = false;
  /// 0 for a fixed step.
  double step_factor = 0;
  /// 6/c², or 0.
  double relativity = 0;
  double star_weight = 0;
  /// In steps. A pair's passage lasts its least distance over its speed.
  double shortest_passage = 0;
  bool megno = false;
  bool transits = false;
  /// The orbital angle over which a transit may be extrapolated.
  double transit_reach = 0;

  bool pair_stops = false;
  bool orbit_crossing = false;
  double max_distance = infinity;
  double escape_distance = infinity;

  /// By time.
  const Sample* samples = nullptr;
  Index sample_count = 0;
  const ObservedTransit* observed_transits = nullptr;
  double* velocities = nullptr;
  Index velocity_columns = 0;

  [[nodiscard]] LANEWISE_HD bool distance_stops() const {
    return pair_stops || max_distance < infinity || escape_distance < infinity;
  }
  [[nodiscard]] LANEWISE_HD bool has_stops() const { return distance_stops() || orbit_crossing; }
  /// The farthest that a cell reaches from its state, as a share of the step.
  [[nodiscard]] LANEWISE_HD double cell_reach() const {
    return state_time > 0.5 ? state_time : 1 - state_time;
  }
};

/// It comes with a copy of the cell's state.
struct Request {
  enum class Kind : std::uint8_t { none, check, transit, sample, end, failure };
  Kind kind = Kind::none;
  /// The planet or the sample.
  Index index = 0;
  double cell = 0;
  double cell_start = 0;
  double step = 0;
  /// From the cell's start. For a transit it is a first guess.
  double offset = 0;
  double strain = 0;
  double megno = 0;
};

/// What a request gave for the host to record. A snapshot's state replaces the request's.
struct Finding {
  enum class Kind : std::uint8_t { none, transit, snapshot };
  Kind kind = Kind::none;
  std::int16_t planet = 0;
  std::int32_t epoch = 0;
  double time = 0;
  double separation = 0;
  double speed = 0;
};

struct Outcome {
  std::int32_t steps = 0;
  /// Those before the stop.
  std::int32_t useful_steps = 0;
  /// The share of the system's run that is over.
  float progress = 0;
  std::int16_t requests = 0;
  bool done = false;
};

/// Work on a wave: systems with equally many planets, each with `quota` slots for requests.
struct Job {
  enum class Phase : std::uint8_t { start, burst, inspect };
  Phase phase = Phase::start;
  Plan plan;
  double* records = nullptr;
  const Index* systems = nullptr;
  Index count = 0;
  int planets = 0;
  int burst = 0;
  int quota = 0;
  /// Whether the phase is long enough to wake a CPU's other threads for.
  bool threaded = true;
  Request* requests = nullptr;
  double* request_states = nullptr;
  Finding* findings = nullptr;
  Outcome* outcomes = nullptr;

  [[nodiscard]] LANEWISE_HD double* request_state(Index slot) const {
    return request_states + (slot * 6 * planets);
  }
};

struct SplittingJob : Job {};
struct HermiteJob : Job {};

/// A burst that is compiled for its number of planets, for the commonest options.
struct SplittingRegisterJob : Job {
  static bool suits(const Job& job) {
    const Plan& plan = job.plan;
    if (job.phase != Phase::burst || plan.transits || plan.relativity != 0) return false;
    // These two double the state, so only a few planets gain.
    if (plan.megno || plan.compensated)
      return plan.megno != plan.compensated && job.planets >= 2 && job.planets <= 4;
    return job.planets <= most_unrolled;
  }
};

/// Likewise, for a GPU alone.
struct HermiteRegisterJob : Job {
  static bool suits(const Job& job) { return !job.plan.megno && SplittingRegisterJob::suits(job); }
};

}  // namespace lanewise::orbits::engine
