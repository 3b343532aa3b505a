// Times whole calls of orbits::integrate, and prints a JSON object for each case named.
//
//   lanewise_bench_orbits DEVICE THREADS SYSTEMS STEPS CASE…
//
// A case is METHOD:PLANETS[:megno|checks|transits], or `survival` for closely packed five-planet systems.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <string>

#include "lanewise/orbits.hpp"

namespace {

using namespace lanewise;
using namespace lanewise::orbits;

constexpr double turn = 2 * std::numbers::pi;

/// Seen edge on, at random phases. `ratio(random)` gives each system's ratio of neighbouring semi-major axes.
template <class Ratio>
Ensemble make_systems(Index systems, int planets, double mass, double e, const Ratio& ratio) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> angle(0, turn);
  Ensemble ensemble{.systems = systems, .bodies = planets + 1};
  for (Index system = 0; system < systems; ++system) {
    ensemble.mass.push_back(1);
    ensemble.position.insert(ensemble.position.end(), 3, 0.0);
    ensemble.velocity.insert(ensemble.velocity.end(), 3, 0.0);
    const double spacing = ratio(random);
    for (int planet = 0; planet < planets; ++planet) {
      const double latus = std::pow(spacing, planet) * (1 - (e * e));
      const double pericentre = angle(random);
      const double longitude = angle(random);
      const double r = latus / (1 + (e * std::cos(longitude - pericentre)));
      const double speed = std::sqrt((1 + mass) / latus);
      ensemble.mass.push_back(mass);
      ensemble.position.insert(ensemble.position.end(),
                               {r * std::cos(longitude), 0, r * std::sin(longitude)});
      ensemble.velocity.insert(ensemble.velocity.end(),
                               {-speed * (std::sin(longitude) + (e * std::sin(pericentre))), 0,
                                speed * (std::cos(longitude) + (e * std::cos(pericentre)))});
    }
  }
  return ensemble;
}

void measure(const std::string& name, const Ensemble& ensemble, double until, const Options& options,
             const Execution& execution, int repeats) {
  double best = INFINITY;
  Result result;
  take_peak_memory(execution.device.value_or(Device::cpu()));
  for (int repeat = 0; repeat < repeats; ++repeat) {
    result = {};
    const auto start = std::chrono::steady_clock::now();
    result = integrate(ensemble, until, options, execution);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  const auto steps = static_cast<double>(std::reduce(result.steps.begin(), result.steps.end()));
  std::ranges::sort(result.energy_error);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print(R"({{"case": "{}", "seconds": {:.4g}, "step_seconds": {:.4g}, "energy_error": {:.2g}, )"
             R"("utilisation": {:.3f}, "bytes": {}, "host_bytes": {}}})"
             "\n",
             name, best, best / steps, result.energy_error[ensemble.systems / 2], result.utilisation,
             take_peak_memory(result.device) / ensemble.systems, usage.ru_maxrss * 1024 / ensemble.systems);
}

void run_case(const std::string& name, Index systems, double steps, const Execution& execution) {
  if (name == "survival") {
    // Spacings from 2 to 5 mutual Hill radii, as in Obertas, Van Laerhoven and Tamayo (2017).
    constexpr double mass = 3.0035e-6;
    const auto ratio = [](std::mt19937& random) {
      const double half = std::uniform_real_distribution(2.0, 5.0)(random) * std::cbrt(2 * mass / 3) / 2;
      return (1 + half) / (1 - half);
    };
    measure(name, make_systems(systems, 5, mass, 0, ratio), steps * turn / 20,
            {.step = {turn / 20}, .stops = {.min_distance = 0.0101}}, execution, 1);
    return;
  }
  const std::size_t colon = name.find(':');
  const Method method = parse_method(name.substr(0, colon));
  // Hermite is not symplectic, and at the others' step its orbits would decay.
  const double step = turn / (method == Method::saba ? 24 : 20) / (method >= Method::hermite ? 10 : 1);
  Options options{.method = method,
                  .step = {step},
                  .megno = name.ends_with("megno"),
                  .transits = name.ends_with("transits")};
  if (name.ends_with("checks")) options.stops = {.min_distance = 0.01, .hill_radii = 1, .max_distance = 100};
  const auto ratio = [](std::mt19937& /*random*/) { return std::pow(1.6, 2.0 / 3); };
  const int repeats = execution.device == Device::cpu() ? 7 : 2;
  measure(name, make_systems(systems, std::stoi(name.substr(colon + 1)), 3e-5, 0.05, ratio), steps * step,
          options, execution, repeats);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments, arguments + count);
  const Execution execution{.device = parse_device(words.at(1)), .threads = std::stoi(words.at(2))};
  for (std::size_t i = 5; i < words.size(); ++i)
    run_case(words[i], std::stoll(words[3]), std::stod(words[4]), execution);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
