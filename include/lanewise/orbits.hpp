#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lanewise/device.hpp"

namespace lanewise::orbits {

inline constexpr int max_bodies = 64;

/// Independent planetary systems, in any inertial frame and consistent units. Body 0 of each is its star.
struct Ensemble {
  Index systems = 0;
  /// The length of the body axis.
  int bodies = 0;
  /// (system, body). Planets may be massless.
  std::vector<double> mass{};
  /// (system, body, 3)
  std::vector<double> position{};
  std::vector<double> velocity{};
  /// (system, body), or empty for points.
  std::vector<double> radius{};
  /// One for all systems, or one each.
  std::vector<double> time{0.0};
  /// Each system's own number of bodies, or empty where all have `bodies`. The rest is finite padding.
  std::vector<int> body_counts{};
  /// The gravitational constant.
  double gravity = 1;

  [[nodiscard]] int bodies_of(Index system) const {
    return body_counts.empty() ? bodies : body_counts[system];
  }
  [[nodiscard]] double time_of(Index system) const { return time[time.size() == 1 ? 0 : system]; }
};

/// Throws, naming the system and the body, for a negative mass, coincident bodies or a value that is not
/// finite.
void validate(const Ensemble& ensemble);

enum class Method : std::uint8_t {
  wisdom_holman,     ///< "wh": symplectic, with correctors
  saba,              ///< "saba": the SABA(10,6,4) splitting, with compensated sums
  hermite,           ///< "hermite": fourth order, with a fixed step
  hermite_adaptive,  ///< "hermite-adaptive": likewise, with a step that follows close encounters
};

Method parse_method(std::string_view name);
std::string_view to_string(Method method);

/// Why a system stopped. Files store these numbers.
enum class Status : std::uint8_t {
  finished = 0,
  unreliable = 1,  ///< it reached the end, but with too large an energy error or an unresolved passage
  encounter = 2,
  collision = 3,
  ejection = 4,
  orbit_crossing = 5,
  numerical_failure = 6,  ///< its state is NaN
  running = 7,            ///< only in the result of an `Integration` that is not done
};

std::string_view to_string(Status status);

/// What ends a system's run early.
struct Stops {
  /// An encounter: any two bodies, the star included, come this close.
  std::optional<double> min_distance{};
  /// An encounter: two planets come within this many of their mutual Hill radii, as those are at the start.
  std::optional<double> hill_radii{};
  /// An ejection: a planet gets this far from the star.
  std::optional<double> max_distance{};
  /// An ejection: a planet beyond this distance is receding, and no longer bound to the star.
  std::optional<double> escape_distance{};
  /// A planet's apocentre passes the pericentre of the next one out.
  bool orbit_crossing = false;
  /// Two bodies touch, if the ensemble has radii.
  bool collisions = true;
};

struct Options {
  Method method = Method::wisdom_holman;
  /// One for all systems, or one each. Empty: from each system's fastest pericentre passage.
  /// For `hermite_adaptive` it is the longest step.
  std::vector<double> step{};
  /// For `hermite_adaptive`: the step, as a share of the shortest time scale of any pair.
  double step_factor = 0.02;
  /// For `wisdom_holman`: the order of the symplectic corrector. 0 for none, or odd from 3 to 11.
  int corrector = 7;
  /// In the ensemble's units. If set, orbits precess as general relativity has them do.
  std::optional<double> speed_of_light{};
  Stops stops{};
  /// A relative energy error above this makes a result untrusted.
  double energy_tolerance = 1e-4;
  bool megno = false;
  bool transits = false;
  /// Absolute times, in any order. Each system is recorded at those that its run covers.
  std::vector<double> snapshot_times{};
  std::vector<double> radial_velocity_times{};
};

/// A planet's closest approach to its star on the sky, in front of it, for an observer at +z.
struct Transit {
  Index system = 0;
  std::int32_t body = 0;
  /// Counts this body's transits from 0, in the order in which the run meets them.
  std::int32_t epoch = 0;
  double time = 0;
  /// On the sky. The planet covers the star if this is less than the sum of their radii.
  double separation = 0;
  double speed = 0;
};

/// A row for each system and time.
struct Snapshots {
  std::vector<Index> system{};
  std::vector<double> time{};
  /// (row, body, 3), in the ensemble's frame and with its body axis.
  std::vector<double> position{};
  std::vector<double> velocity{};
};

/// What a run reports along its way.
struct Records {
  std::vector<Transit> transits{};
  Snapshots snapshots{};
};

/// Unless it says otherwise, a vector has one element for each system.
struct Result {
  /// The systems as they stopped, each with its own time, in the frame in which they were given.
  Ensemble ensemble{};
  std::vector<Status> status{};
  /// The two bodies of the event that stopped a system, lower first; or -1 twice. An ejection's first is 0.
  std::vector<std::array<std::int32_t, 2>> event_bodies{};
  /// 0 where the status is `unreliable` or `numerical_failure`, or would be but for an event.
  std::vector<std::uint8_t> trusted{};
  /// Relative, between the start and the stop, in the barycentric frame.
  std::vector<double> energy_error{};
  std::vector<double> angular_momentum_error{};
  /// The time average ⟨Y⟩, which tends to 2 for regular motion. Empty unless asked for.
  std::vector<double> megno{};
  /// The step; for `hermite_adaptive`, its mean.
  std::vector<double> step{};
  std::vector<Index> steps{};
  /// (system, time): minus the star's barycentric vz. NaN at times that the run did not cover.
  std::vector<double> radial_velocity{};
  /// From `fit` alone. Infinite for a system that stopped early, or has no transit to match.
  std::vector<double> chi_square{};
  /// Transits by system, body and epoch; snapshots by system, and then in the order of the run.
  Records records{};
  /// The share of the lane-steps issued that advanced a system towards its stop.
  double utilisation = 1;
  Device device{};
};

/// Integrates each system forwards or backwards to `until`: an absolute time, one for all systems or one
/// each.
Result integrate(const Ensemble& ensemble, std::span<const double> until, const Options& options = {},
                 const Execution& execution = {});
Result integrate(const Ensemble& ensemble, double until, const Options& options = {},
                 const Execution& execution = {});

struct Observations {
  /// It is compared with the nearest transit of that body.
  struct TransitTime {
    int body = 0;
    double time = 0;
    double sigma = 0;
  };
  struct RadialVelocity {
    double time = 0;
    double velocity = 0;
    double sigma = 0;
  };

  std::vector<TransitTime> transits{};
  std::vector<RadialVelocity> radial_velocities{};
  /// Adds to each system's radial velocities the constant that fits best.
  bool free_velocity_offset = false;
};

/// Integrates over the time that the observations span, which may begin before the ensemble's, and gives χ².
Result fit(const Ensemble& ensemble, const Observations& observations, const Options& options = {},
           const Execution& execution = {});

namespace engine {
class Run;
}  // namespace engine

/// A run that its caller drives, so that records can go to a file as they come, and the run be resumed.
/// How often its functions are called changes no bit of any system's result.
class Integration {
 public:
  /// `ensemble` must outlive it.
  Integration(const Ensemble& ensemble, std::span<const double> until, const Options& options = {},
              const Execution& execution = {});
  Integration(const Integration&) = delete;
  Integration(Integration&& other) noexcept;
  Integration& operator=(const Integration&) = delete;
  Integration& operator=(Integration&& other) noexcept;
  ~Integration();

  [[nodiscard]] bool done() const;
  /// Does a fraction of a second's work, and then reports progress.
  void advance();
  /// Those made since the last call. Each system's come in order, but systems are mixed.
  Records take_records();
  /// Without records. A system that is still running has its first state.
  [[nodiscard]] Result result() const;

  /// All that the run has reached, but for its records. It begins with the version of its layout.
  [[nodiscard]] std::vector<double> checkpoint() const;
  /// Goes on from the checkpoint of a run with the same arguments; any other is refused. The bits are those
  /// of an unbroken run if the back end and the instruction set are the same too.
  void restore(std::span<const double> checkpoint);
  [[nodiscard]] Device device() const;

 private:
  std::unique_ptr<engine::Run> run_;
};

}  // namespace lanewise::orbits
