#include <algorithm>

#include "orbits/systems.hpp"
#include "support/backends.hpp"

namespace lanewise::test {
namespace {

using namespace orbits;

class OrbitEnsembles : public BackendTest {};
LANEWISE_ON_EVERY_BACKEND(OrbitEnsembles);

TEST_P(OrbitEnsembles, NoOutputNeighbourOrThreadCountChangesABit) {
  // The eccentric ones send some lanes through the Kepler solver's slow paths, and their neighbours not.
  Ensemble systems = random_systems(19, 4, 1e-4, 2.5, 0.7);
  for (Index system = 0; system < systems.systems; ++system)
    systems.body_counts.push_back(system % 4 == 0 ? 3 : 5);
  for (const Method method : every_method) {
    Options options{.method = method, .step = {method == Method::hermite ? 0.05 : 0.9}, .step_factor = 0.1};
    const Result plain = integrate(systems, 33.3, options, execution());
    const Result halfway = integrate(systems, 17, options, execution());
    for (const Index system : {0, 7, 18}) {
      EXPECT_EQ(integrate(system_of(systems, system), 33.3, options, execution()).ensemble.position,
                system_of(plain.ensemble, system).position);
    }
    options.megno = true;
    const Result chaotic = integrate(systems, 33.3, options, execution());
    EXPECT_EQ(chaotic.ensemble.position, plain.ensemble.position);
    options.transits = true;
    options.snapshot_times = {17, 1, 1.001, 1.002};
    options.radial_velocity_times = {3, 4};
    options.stops = {.min_distance = 1e-9, .max_distance = 1e9};
    Execution threaded = execution();
    threaded.threads = 3;
    const Result watched = integrate(systems, 33.3, options, threaded);
    EXPECT_EQ(watched.ensemble.position, plain.ensemble.position) << to_string(method);
    EXPECT_EQ(watched.ensemble.velocity, plain.ensemble.velocity);
    EXPECT_EQ(integrate(system_of(systems, 7), 33.3, options, execution()).megno[0], watched.megno[7]);
    EXPECT_EQ(watched.megno, chaotic.megno);
    ASSERT_EQ(watched.records.snapshots.time.size(), 4 * 19);
    for (Index system = 0; system < systems.systems; ++system) {
      const auto row = watched.records.snapshots.position.begin() + (((4 * system) + 3) * 15);
      EXPECT_TRUE(std::equal(row, row + 15, halfway.ensemble.position.begin() + (system * 15)));
    }
  }
}

TEST_P(OrbitEnsembles, ASystemThatOverflowsStopsAlone) {
  const Ensemble sound = random_systems(9, 2, 1e-4);
  Ensemble mixed = sound;
  mixed.velocity[(4 * 9) + 6] = 1e200;
  for (const Method method : every_method) {
    const Options options{.method = method, .step = {0.05}};
    const Result result = integrate(mixed, 1e2, options, execution());
    const Result expected = integrate(sound, 1e2, options, execution());
    for (Index system = 0; system < 9; ++system) {
      EXPECT_EQ(result.status[system], system == 4 ? Status::numerical_failure : Status::finished)
          << to_string(method);
      if (system != 4) {
        EXPECT_EQ(system_of(result.ensemble, system).position, system_of(expected.ensemble, system).position);
      }
    }
  }
}

TEST_P(OrbitEnsembles, AHeadOnFallEndsAsAFailure) {
  Ensemble fall = one_system({{1e-3, 1}});
  std::ranges::fill(fall.velocity, 0);
  const Result result = integrate(fall, 2, {.method = Method::hermite_adaptive}, execution());
  EXPECT_EQ(result.status[0], Status::numerical_failure);
  EXPECT_NEAR(result.ensemble.time[0], turn / 4 / std::sqrt(2 * 1.001), 1e-6);
}

TEST_P(OrbitEnsembles, FinishedLanesAreRefilled) {
  const Ensemble systems = random_systems(3000, 2, 1e-5);
  std::mt19937 random(5);
  std::vector<double> until(systems.systems);
  for (double& time : until) time = std::exp(std::uniform_real_distribution(3.0, 7.0)(random));
  const Result result = integrate(systems, until, {}, execution());
  EXPECT_EQ(result.ensemble.time, until);
  // Lanes that waited for their slowest neighbour would be busy a third of the time, or less.
  EXPECT_GT(result.utilisation, 0.85);
  EXPECT_LT(result.utilisation, 1);
}

TEST_P(OrbitEnsembles, ACheckpointResumesToTheSameBits) {
  const Ensemble systems = random_systems(24, 3, 1e-5, 1.2, 0.12);
  const std::vector until{40.0};
  for (const Method method : every_method) {
    Options options{.method = method,
                    .step_factor = 0.1,
                    .stops = {.hill_radii = 4},
                    .megno = true,
                    .transits = true,
                    .radial_velocity_times = {0}};
    // So many records make `advance` return early, however quick the machine.
    for (int i = 0; i < 4000; ++i) options.snapshot_times.push_back(0.01 * i);
    const Result whole = integrate(systems, until, options, execution());

    std::vector<double> saved;
    std::size_t transits = 0;
    std::size_t snapshots = 0;
    Result resumed;
    int lives = 0;
    for (bool done = false; !done; ++lives) {
      Integration run(systems, until, options, execution());
      if (lives > 0) run.restore(saved);
      run.advance();
      const Records records = run.take_records();
      transits += records.transits.size();
      snapshots += records.snapshots.time.size();
      saved = run.checkpoint();
      done = run.done();
      resumed = run.result();
    }
    EXPECT_GT(lives, 1);
    EXPECT_EQ(resumed.ensemble.position, whole.ensemble.position) << to_string(method);
    EXPECT_EQ(resumed.ensemble.time, whole.ensemble.time);
    EXPECT_EQ(resumed.megno, whole.megno);
    EXPECT_EQ(resumed.radial_velocity, whole.radial_velocity);
    EXPECT_EQ(transits, whole.records.transits.size());
    EXPECT_EQ(snapshots, whole.records.snapshots.time.size());

    Integration other(systems, std::vector{41.0}, options, execution());
    EXPECT_THAT([&] { other.restore(saved); }, refuses_with("another run"));
    saved[saved.size() / 2] += 1;
    EXPECT_THAT([&] { Integration(systems, until, options, execution()).restore(saved); },
                refuses_with("damaged"));
  }
}

TEST_P(OrbitEnsembles, FiveBodiesTakeUnderTwoKilobytes) {
  const Ensemble systems = random_systems(50'000, 4, 1e-5);
  take_peak_memory(device());
  const Index before = take_peak_memory(device());
  integrate(systems, 3, {.stops = {.hill_radii = 1}, .megno = true}, execution());
  EXPECT_LT(take_peak_memory(device()) - before, 2000 * systems.systems);
}

TEST(OrbitChecks, BadInputNamesItsSystemAndBody) {
  const Ensemble good = random_systems(3, 2, 1e-4);
  const auto with = [&](const auto& change) {
    Ensemble bad = good;
    change(bad);
    return [bad] { integrate(bad, 1); };
  };
  EXPECT_THAT(with([](Ensemble& e) { e.mass[5] = -1; }),
              refuses_with("system 1, body 2: the mass is negative"));
  EXPECT_THAT(with([](Ensemble& e) { e.mass[6] = 0; }), refuses_with("system 2, body 0"));
  EXPECT_THAT(with([](Ensemble& e) { e.velocity[22] = NAN; }),
              refuses_with("system 2, body 1: the velocity"));
  EXPECT_THAT(with([](Ensemble& e) { std::copy_n(&e.position[3], 3, &e.position[6]); }),
              refuses_with("system 0, body 2: it is coincident with body 1"));
  EXPECT_THAT(with([](Ensemble& e) { e.body_counts = {3, 4, 3}; }), refuses_with("system 1 has 4 bodies"));
  EXPECT_THAT(with([](Ensemble& e) { e.position.pop_back(); }), refuses_with("position has 26 values"));
  EXPECT_THAT([&] { integrate(good, 1e300); }, refuses_with("the limit is"));
  EXPECT_THAT([&] { integrate(good, std::vector{1.0, 2.0}); }, refuses_with("until has 2 values"));
  EXPECT_THAT([&] { integrate(good, 1, {.step = {-1}}); }, refuses_with("step is -1"));
  EXPECT_THAT([&] { integrate(good, 1, {.corrector = 4}); }, refuses_with("corrector is 4"));
  EXPECT_THAT([&] { integrate(random_systems(1, 64, 0), 1); }, refuses_with("to 64"));
  EXPECT_THAT([&] { fit(good, {.transits = {{3, 1, 1}}}); }, refuses_with("body 3"));
  EXPECT_TRUE(integrate({.bodies = 3}, 1).status.empty());
}

TEST(OrbitChecks, SmallEnsemblesStayOnTheCpu) {
  EXPECT_EQ(Integration(random_systems(100, 2, 1e-5), std::vector{1e9}).device(), Device::cpu());
}

}  // namespace
}  // namespace lanewise::test
