#include <algorithm>

#include "orbits/systems.hpp"
#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using namespace orbits;
using testing::ElementsAre;

class OrbitEvents : public BackendTest {};
LANEWISE_ON_EVERY_BACKEND(OrbitEvents);

constexpr double edge_on = turn / 4;

TEST_P(OrbitEvents, AnEncounterBetweenStepsIsFoundAtItsTime) {
  // Two circles run opposite ways, so the bodies are within the limit for a three-hundredth of a step.
  const Ensemble system = one_system({{0, 1, 0, 0, 0, 0}, {0, 1.0005, 0, turn / 2, 0, -2.03}});
  const double angle = std::acos((1 + (1.0005 * 1.0005) - 1e-6) / (2 * 1.0005));
  for (const Method method : every_method) {
    const Result result =
        integrate(system, 9, {.method = method, .stops = {.min_distance = 1e-3}}, execution());
    EXPECT_EQ(result.status[0], Status::encounter) << to_string(method);
    EXPECT_NEAR(result.ensemble.time[0], (2.03 - angle) / (1 + std::pow(1.0005, -1.5)), 1e-8);
    EXPECT_NEAR(distance(result.ensemble, 1, 2), 1e-3, 1e-11);
    EXPECT_THAT(result.event_bodies[0], ElementsAre(1, 2));
    EXPECT_EQ(
        integrate(system, 9, {.method = method, .stops = {.min_distance = 4.9e-4}}, execution()).status[0],
        Status::finished);
  }
}

TEST_P(OrbitEvents, StopsAgreeWithDenseSnapshots) {
  constexpr double limit = 0.08;
  const Ensemble systems = random_systems(40, 3, 1e-6, 1.1, 0.3);
  Options dense{.method = Method::saba};
  for (int i = 0; i < 3000; ++i) dense.snapshot_times.push_back(0.01 * i);
  static const Snapshots snapshots = integrate(systems, 30, dense).records.snapshots;
  const Result result = integrate(systems, 30, {.stops = {.min_distance = limit}}, execution());
  for (Index system = 0; system < systems.systems; ++system) {
    double first = 30;
    for (Index row = (system * 3000) + 2999; row >= system * 3000; --row) {
      const Ensemble state{.position = {&snapshots.position[12 * row], &snapshots.position[12 * row] + 12}};
      if (std::min({distance(state, 1, 2), distance(state, 1, 3), distance(state, 2, 3)}) < limit)
        first = snapshots.time[row];
    }
    EXPECT_NEAR(result.ensemble.time[system], first - 0.005, 0.007) << system;
  }
  EXPECT_GT(std::ranges::count(result.status, Status::encounter), 8);
  EXPECT_GT(std::ranges::count(result.status, Status::finished), 8);
}

TEST_P(OrbitEvents, HillRadiusUsesBothPlanetsAndTheStar) {
  const Ensemble system = one_system({{1e-9, 1, 0, 0, 0, 0}, {6e-4, 1.2, 0, 0, 0, 1}}, 2);
  const Result result = integrate(system, 50, {.stops = {.hill_radii = 5}}, execution());
  EXPECT_EQ(result.status[0], Status::encounter);
  EXPECT_NEAR(distance(result.ensemble, 1, 2), 5 * std::cbrt((6e-4 + 1e-9) / 6) * 1.1, 1e-8);
}

TEST_P(OrbitEvents, AGrazingPericentreBetweenStepsIsACollision) {
  const Orbit comet{1e-9, 0.004, 0.996, 0, 0, -3};
  Ensemble system = one_system({{1e-9, 5}, comet});
  Orbit touching = comet;
  touching.true_anomaly = -std::acos(((0.004 * 1.996 / 0.005) - 1) / 0.996);
  system.radius = {0.0045, 1e-4, 0.0005};
  for (const Options& options : {Options{.step = {0.3}}, Options{.method = Method::hermite_adaptive}}) {
    const Result result = integrate(system, 3, options, execution());
    EXPECT_EQ(result.status[0], Status::collision);
    EXPECT_THAT(result.event_bodies[0], ElementsAre(0, 2));
    EXPECT_NEAR(result.ensemble.time[0], time_from_pericentre(touching) - time_from_pericentre(comet), 1e-7);
  }
  EXPECT_EQ(integrate(system, 3, {.stops = {.collisions = false}}, execution()).ensemble.time[0], 3);
}

TEST_P(OrbitEvents, EjectionsUseDistanceOrTheStarsMass) {
  // It would be unbound from a star of mass 1.
  const Orbit bound{1e-6, 1, 0.8};
  const Ensemble system = one_system({bound}, 4);
  Orbit leaving = bound;
  leaving.true_anomaly = std::acos(((1.8 / 3) - 1) / 0.8);
  for (const Method method : every_method) {
    const Result far = integrate(system, 40, {.method = method, .stops = {.max_distance = 3}}, execution());
    EXPECT_EQ(far.status[0], Status::ejection);
    EXPECT_NEAR(far.ensemble.time[0], time_from_pericentre(leaving, 4), 1e-7);
    const Options escapes{.method = method, .stops = {.escape_distance = 3}};
    EXPECT_EQ(integrate(system, 40, escapes, execution()).status[0], Status::finished);
    const Result visitor = integrate(one_system({{1e-6, 1, 1.5, 0, 0, -2.1}}, 4), 40, escapes, execution());
    EXPECT_EQ(visitor.status[0], Status::ejection);
    EXPECT_NEAR(distance(visitor.ensemble, 0, 1), 3, 1e-8);
  }
}

TEST_P(OrbitEvents, OrbitsCrossAtTheStartLaterOrNever) {
  Ensemble systems;
  add_system(systems, {{1e-6, 1, 0.2}, {1e-6, 1.4, 0, 0, 0, 3}});
  add_system(systems, {{1e-3, 1}, {1e-3, 1.15, 0, 0, 0, 3}});
  add_system(systems, {{1e-6, 1, 0.2}, {1e-6, 1.7, 0, 0, 0, 3}});
  const Result result = integrate(systems, 500, {.stops = {.orbit_crossing = true}}, execution());
  EXPECT_THAT(result.status, ElementsAre(Status::orbit_crossing, Status::orbit_crossing, Status::finished));
  EXPECT_THAT(result.ensemble.time, ElementsAre(0, testing::Gt(5), 500));
}

TEST_P(OrbitEvents, TwoTransitsInOneStepAreBothFound) {
  const Orbit inner{0, 1, 0.2, edge_on, 0.5, 0};
  Orbit in_front = inner;
  in_front.true_anomaly = edge_on - 0.5;
  const double first = time_from_pericentre(in_front);
  const double period = turn * std::pow(1.25, 1.5);
  const double rate = std::pow(3, -1.5);
  const Ensemble system =
      one_system({{0, 3, 0, edge_on - 0.001, 0, edge_on - ((first + 1e-3) * rate)}, inner});
  for (const Method method : every_method) {
    const auto transits =
        integrate(system, 20, {.method = method, .transits = true}, execution()).records.transits;
    ASSERT_EQ(transits.size(), 4) << to_string(method);
    EXPECT_EQ(transits[0].body, 1);
    EXPECT_NEAR(transits[0].time, first + 1e-3, 1e-7);
    EXPECT_NEAR(transits[0].separation, 3 * std::sin(0.001), 1e-9);
    EXPECT_NEAR(transits[0].speed, 3 * rate, 1e-7);
    for (int epoch = 0; epoch < 3; ++epoch) {
      EXPECT_EQ(transits[1 + epoch].body, 2);
      EXPECT_EQ(transits[1 + epoch].epoch, epoch);
      EXPECT_NEAR(transits[1 + epoch].time, first + (epoch * period), 1e-7) << to_string(method);
    }
    for (const double margin : {1e-5, -1e-5}) {
      const Options options{.method = method, .transits = true};
      EXPECT_EQ(integrate(system, first + margin, options, execution()).records.transits.size(),
                margin > 0 ? 1 : 0);
      const Ensemble later = integrate(system, first + margin, options, execution()).ensemble;
      EXPECT_EQ(integrate(later, first + 5e-4, options, execution()).records.transits.size(),
                margin > 0 ? 0 : 1);
    }
  }
}

TEST_P(OrbitEvents, AStepThatCouldMissTransitsIsOwnedUpTo) {
  const Ensemble system = one_system({{1e-5, 1, 0, edge_on}});
  EXPECT_EQ(integrate(system, 50, {.step = {3}}, execution()).status[0], Status::finished);
  EXPECT_EQ(integrate(system, 50, {.step = {3}, .transits = true}, execution()).status[0],
            Status::unreliable);
}

TEST_P(OrbitEvents, TransitsAndVelocitiesOfInteractingPlanetsAgreeWithRungeKutta) {
  const Ensemble system = random_systems(1, 3, 3e-4);
  for (const double until : {18.0, -18.0}) {
    const Options options{
        .method = Method::saba, .transits = true, .radial_velocity_times = {2 * until, until / 7, 0}};
    const Result result = integrate(system, until, options, execution());
    ASSERT_GE(result.records.transits.size(), 3);
    for (const Transit& transit : result.records.transits) {
      const Ensemble then = runge_kutta(system, transit.time, 3000);
      const auto x = [&](int axis) { return offset(then.position, transit.body, axis); };
      const auto v = [&](int axis) { return offset(then.velocity, transit.body, axis); };
      EXPECT_NEAR((x(0) * v(0)) + (x(1) * v(1)), 0, 1e-9);
      EXPECT_GT(x(2), 0);
    }
    const Ensemble then = runge_kutta(system, until / 7, 1000);
    double centre = 0;
    double total = 0;
    for (int body = 0; body < 4; ++body) {
      centre += then.mass[body] * then.velocity[(3 * body) + 2];
      total += then.mass[body];
    }
    EXPECT_TRUE(std::isnan(result.radial_velocity[0]));
    EXPECT_NEAR(result.radial_velocity[1], (centre / total) - then.velocity[2], 1e-13);
  }
}

TEST_P(OrbitEvents, ChiSquareMatchesEachObservationWithItsNearestTransit) {
  const Ensemble truth = random_systems(1, 2, 1e-4);
  const Options options{.method = Method::saba, .transits = true, .radial_velocity_times = {5, 70}};
  const Result seen = integrate(truth, 80, options);
  Observations observations;
  for (const Transit& transit : seen.records.transits) {
    // Two sigmas early or late, with gaps.
    if (transit.epoch % 3 != 1)
      observations.transits.push_back(
          {transit.body, transit.time + (transit.epoch % 2 == 0 ? 0.02 : -0.02), 0.01});
  }
  observations.radial_velocities = {{5, seen.radial_velocity[0] + 3e-6, 1e-6},
                                    {70, seen.radial_velocity[1] + 5e-6, 1e-6}};
  const auto timing = 4.0 * static_cast<double>(observations.transits.size());

  // The second epoch lies in the middle of the data.
  for (const Ensemble& candidate : {truth, integrate(truth, 40, {.method = Method::saba}).ensemble}) {
    observations.free_velocity_offset = false;
    EXPECT_NEAR(fit(candidate, observations, {.method = Method::saba}, execution()).chi_square[0],
                timing + 9 + 25, 1e-5);
    observations.free_velocity_offset = true;
    EXPECT_NEAR(fit(candidate, observations, {.method = Method::saba}, execution()).chi_square[0], timing + 2,
                1e-5);
    const Result stopped = fit(candidate, observations, {.stops = {.min_distance = 0.9}}, execution());
    EXPECT_EQ(stopped.status[0], Status::encounter);
    EXPECT_TRUE(std::isinf(stopped.chi_square[0]));
  }
}

TEST_P(OrbitEvents, NothingIsRecordedAfterAStop) {
  const Ensemble systems = random_systems(30, 3, 1e-6, 1.1, 0.3);
  Options options{.transits = true};
  for (int i = 0; i < 600; ++i) options.snapshot_times.push_back(0.05 * i);
  const Records all = integrate(systems, 30, options, execution()).records;
  options.stops.min_distance = 0.08;
  const Result stopped = integrate(systems, 30, options, execution());
  std::vector<double> transits;
  for (const Transit& transit : all.transits) {
    if (transit.time <= stopped.ensemble.time[transit.system]) transits.push_back(transit.time);
  }
  std::vector<double> snapshots;
  for (std::size_t row = 0; row < all.snapshots.time.size(); ++row) {
    if (all.snapshots.time[row] <= stopped.ensemble.time[all.snapshots.system[row]])
      snapshots.push_back(all.snapshots.time[row]);
  }
  EXPECT_THAT(stopped.records.transits, testing::Pointwise(testing::Truly([](const auto& pair) {
                                                             return std::get<0>(pair).time ==
                                                                    std::get<1>(pair);
                                                           }),
                                                           transits));
  EXPECT_EQ(stopped.records.snapshots.time, snapshots);
  EXPECT_LT(snapshots.size(), all.snapshots.time.size());
}

}  // namespace
}  // namespace lanewise::test
