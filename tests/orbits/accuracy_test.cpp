#include <algorithm>

#include "orbits/systems.hpp"
#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using namespace orbits;
using testing::Each;

class OrbitAccuracy : public BackendTest {};
LANEWISE_ON_EVERY_BACKEND(OrbitAccuracy);

TEST_P(OrbitAccuracy, EveryNumberOfBodiesAgreesWithRungeKutta) {
  for (const int planets : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 31, 63}) {
    const Ensemble system = random_systems(1, planets, 1e-4, 1.4);
    static std::array<Ensemble, max_bodies> references;
    Ensemble& expected = references[planets];
    if (expected.systems == 0) expected = runge_kutta(system, 0.8, 200);
    for (const Method method : every_method) {
      const Result result = integrate(system, 0.8, {.method = method, .step = {0.003}}, execution());
      EXPECT_LT(largest_difference(result.ensemble.velocity, expected.velocity), 1e-10)
          << planets << " " << to_string(method);
      EXPECT_LT(distance(result.ensemble, 0, 1) - distance(expected, 0, 1), 1e-10);
      EXPECT_EQ(result.status[0], Status::finished);
      EXPECT_EQ(result.ensemble.time[0], 0.8);
    }
  }
}

TEST_P(OrbitAccuracy, EachMethodHasItsOrder) {
  const Ensemble system = random_systems(1, 2, 1e-2, 2.2);
  static const Ensemble expected = runge_kutta(system, 12, 24'000);
  const auto order = [&](Options options, double step) {
    const auto error = [&](double h) {
      options.step = {options.method == Method::hermite_adaptive ? 1.0 : h};
      if (options.method == Method::hermite_adaptive) options.step_factor = h;
      return largest_difference(integrate(system, 12, options, execution()).ensemble.position,
                                expected.position);
    };
    return std::log2(error(step) / error(step / 2));
  };
  EXPECT_NEAR(order({.corrector = 0}, 0.1), 2, 0.1);
  EXPECT_NEAR(order({.corrector = 7}, 0.1), 2, 0.1);
  EXPECT_NEAR(order({.method = Method::hermite}, 0.02), 4, 0.2);
  EXPECT_NEAR(order({.method = Method::hermite_adaptive}, 0.02), 4, 0.3);
  // Its terms are of orders 10, 6 and 4, in rising powers of the planets' masses.
  EXPECT_GT(order({.method = Method::saba}, 0.5), 5);
}

TEST_P(OrbitAccuracy, CorrectorsRemoveTheErrorOfFirstOrderInTheMasses) {
  const Ensemble systems = random_systems(16, 2, 1e-7, 2, 0.05);
  const auto error = [&](int corrector) {
    return std::ranges::max(
        integrate(systems, 100, {.step = {0.2}, .corrector = corrector}, execution()).energy_error);
  };
  EXPECT_LT(error(3), error(0) / 20);
  EXPECT_LT(error(5), error(3) / 10);
  EXPECT_LT(error(7), error(0) / 1e4);
  EXPECT_LT(error(11), error(0) / 1e4);
}

TEST_P(OrbitAccuracy, SabaHoldsEnergyToRounding) {
  const Result result =
      integrate(random_systems(8, 3, 3e-5), 200 * turn, {.method = Method::saba}, execution());
  EXPECT_LT(std::ranges::max(result.energy_error), 1e-14);
  EXPECT_LT(std::ranges::max(result.angular_momentum_error), 1e-14);
}

TEST_P(OrbitAccuracy, KeplerSolverIsRightOnEveryConicAtAnyStep) {
  std::mt19937 random(3);
  std::uniform_real_distribution<double> either(-1, 1);
  for (const double e : {0.0, 0.3, 0.9, 0.999, 1.0, 1.001, 2.0, 100.0, 1e6}) {
    for (const double steps : {1.0, 3.3, 20.3}) {
      Ensemble from;
      Ensemble to;
      std::vector<double> until;
      Options options;
      for (int system = 0; system < 9; ++system) {
        const double widest = e < 1 ? 3.0 : 0.95 * std::acos(-1 / e);
        const Orbit start{1e-3, 0.7, e, 0.4, 1, widest * either(random)};
        const Orbit end{1e-3, 0.7, e, 0.4, 1, widest * either(random)};
        add_system(from, {start});
        add_system(to, {end});
        const double periods = e < 0.95 ? system * turn * std::sqrt(std::pow(0.7 / (1 - e), 3) / 1.001) : 0;
        until.push_back(time_from_pericentre(end) - time_from_pericentre(start) + periods);
        options.step.push_back(std::abs(until.back()) / steps);
      }
      const Result result = integrate(from, until, options, execution());
      EXPECT_THAT(result.status, Each(Status::finished));
      for (Index system = 0; system < from.systems; ++system) {
        const Ensemble got = system_of(result.ensemble, system);
        const Ensemble expected = system_of(to, system);
        for (int axis = 0; axis < 3; ++axis) {
          EXPECT_NEAR(offset(got.position, 1, axis), offset(expected.position, 1, axis),
                      1e-8 * distance(expected, 0, 1))
              << "e " << e << ", steps " << steps << ", system " << system;
        }
      }
    }
  }
}

TEST_P(OrbitAccuracy, NearlyRadialOrbitsEndWithTheDefaultStep) {
  const Ensemble comet = one_system({{0, 1e-7, 1 - 1e-7, 0, 0, std::numbers::pi}});
  const Result result = integrate(comet, 0.6 * turn, {}, execution());
  EXPECT_EQ(result.status[0], Status::finished);
  EXPECT_NEAR(distance(result.ensemble, 0, 1), distance(integrate(comet, 0.4 * turn).ensemble, 0, 1), 1e-6);
}

TEST_P(OrbitAccuracy, StatesComeBackInTheirOwnFrameAndOrder) {
  // The outer giant is listed first, in a moving frame, with G far from 1.
  Ensemble system = one_system({{1e-3, 30, 0.1, 0.2, 1, 2}, {1e-5, 1, 0.05, 0.1, 2, 3}});
  system.gravity = 4;
  system.time = {-3};
  for (double& mass : system.mass) mass /= 4;
  for (std::size_t i = 0; i < system.position.size(); ++i) {
    system.position[i] += 5.0 * static_cast<double>(i % 3);
    system.velocity[i] -= 0.3;
  }
  for (const double duration : {7.0, -7.0}) {
    const Ensemble expected = runge_kutta(system, duration, 2000);
    const Result result = integrate(system, duration - 3, {}, execution());
    EXPECT_LT(largest_difference(result.ensemble.position, expected.position), 1e-9);
    EXPECT_LT(largest_difference(result.ensemble.velocity, expected.velocity), 1e-9);
  }
  EXPECT_EQ(integrate(system, -3, {}, execution()).ensemble.position, system.position);
}

TEST_P(OrbitAccuracy, MasslessParticlesFeelThePlanetsAndPullNothing) {
  const Ensemble system =
      one_system({{0, 0.6, 0.1, 0.1, 0, 1}, {1e-3, 1.5, 0.05, 0, 2, 3}, {0, 3, 0.2, 0.3, 4, 5}});
  const Ensemble expected = runge_kutta(system, 5, 4000);
  for (const Method method : every_method) {
    const Result result = integrate(system, 5, {.method = method}, execution());
    EXPECT_LT(largest_difference(result.ensemble.position, expected.position), 1e-7) << to_string(method);
    EXPECT_EQ(result.status[0], Status::finished);
  }
}

TEST_P(OrbitAccuracy, RelativityTurnsThePericentreAtEinsteinsRate) {
  constexpr double e = 0.3;
  constexpr double c = 300;
  const Ensemble system = one_system({{0, 1 - e, e}});
  for (const Method method : every_method) {
    const Result result = integrate(system, 20 * turn, {.method = method, .speed_of_light = c}, execution());
    const auto x = [&](int axis) { return offset(result.ensemble.position, 1, axis); };
    const auto v = [&](int axis) { return offset(result.ensemble.velocity, 1, axis); };
    const double momentum = (x(0) * v(1)) - (x(1) * v(0));
    const double r = std::hypot(x(0), x(1));
    const double angle = std::atan2((-v(0) * momentum) - (x(1) / r), (v(1) * momentum) - (x(0) / r));
    EXPECT_NEAR(angle / (20 * 3 * turn / (c * c * (1 - (e * e)))), 1, 0.005) << to_string(method);
    EXPECT_LT(result.energy_error[0], 1e-7);
  }
}

TEST_P(OrbitAccuracy, AdaptiveHermiteFollowsAnEncounterThatTheOthersOwnUpTo) {
  // A particle passes a Jupiter at a tenth of its Hill radius, which the energy cannot show.
  const Ensemble system = one_system({{1e-3, 1, 0, 0, 0, 0}, {0, 1.06, 0, 0, 0, 0.12}});
  static const Ensemble expected = runge_kutta(system, 2, 40'000);
  const Result followed = integrate(system, 2, {.method = Method::hermite_adaptive}, execution());
  EXPECT_EQ(followed.status[0], Status::finished);
  EXPECT_LT(largest_difference(followed.ensemble.position, expected.position), 1e-6);
  for (const Method method : {Method::wisdom_holman, Method::saba, Method::hermite}) {
    const Result result = integrate(system, 2, {.method = method, .step = {0.1}}, execution());
    EXPECT_EQ(result.status[0], Status::unreliable) << to_string(method);
    EXPECT_EQ(result.trusted[0], 0);
  }
}

TEST_P(OrbitAccuracy, APassageBetweenTwoKicksIsOwnedUpTo) {
  // Earths on crossing orbits, most of which pass each other in less than a step.
  const Ensemble systems = random_systems(40, 2, 3e-6, 1.02, 0.4);
  static const Ensemble exact = integrate(systems, 30 * turn, {.method = Method::hermite_adaptive}).ensemble;
  const Result result = integrate(systems, 30 * turn, {}, execution());
  for (Index system = 0; system < systems.systems; ++system) {
    if (result.status[system] != Status::finished) continue;
    EXPECT_LT(
        largest_difference(system_of(result.ensemble, system).position, system_of(exact, system).position),
        5e-3)
        << system;
  }
  EXPECT_GT(std::ranges::count(result.status, Status::unreliable), 3);
  EXPECT_GT(std::ranges::count(result.status, Status::finished), 10);
  // A Trojan crosses its planet's orbit, and never meets it.
  const Ensemble trojan = one_system({{1e-3, 1}, {0, 0.95, 0.05, 0, turn / 6, 0}});
  EXPECT_EQ(integrate(trojan, 300 * turn, {}, execution()).status[0], Status::finished);
}

TEST_P(OrbitAccuracy, MegnoTellsChaosFromOrder) {
  Ensemble systems;
  add_system(systems, {{3e-5, 1, 0.05, 0, 0, 0}, {3e-5, 1.9, 0.05, 0.02, 1, 2}});
  add_system(systems, {{3e-5, 1, 0, 0, 0, 0}, {3e-5, 1.098, 0, 0, 0, 2}});
  for (const Method method : every_method) {
    const Options options{.method = method,
                          .step = {method == Method::hermite ? 0.05 : 0.3},
                          .step_factor = 0.08,
                          .megno = true};
    const Result result = integrate(systems, 400 * turn, options, execution());
    EXPECT_NEAR(result.megno[0], 2, 0.1) << to_string(method);
    EXPECT_GT(result.megno[1], 5) << to_string(method);
  }
}

TEST_P(OrbitAccuracy, MegnoOfALoneEccentricPlanetIsTwoAtAnyStep) {
  for (const double step : {0.3, 2.9, 20.0}) {
    const Result result = integrate(one_system({{1e-3, 0.4, 0.6, 0.3, 1, 2}}), 3000 * step,
                                    {.step = {step}, .megno = true}, execution());
    EXPECT_NEAR(result.megno[0], 2, 0.1) << step;
  }
}

TEST_P(OrbitAccuracy, MegnoOutgrowsTheRangeOfADouble) {
  // Y grows as λt/2, so 400 means that the tangent has grown by e⁸⁰⁰.
  const Result result =
      integrate(random_systems(4, 4, 1e-4, 1.1, 0.01), 8000 * turn, {.megno = true}, execution());
  EXPECT_THAT(result.megno, Each(testing::Lt(1e6)));
  EXPECT_GT(std::ranges::max(result.megno), 400);
}

}  // namespace
}  // namespace lanewise::test
