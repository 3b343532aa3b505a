// Kepler's equation as a C++ function of lanes, beside Boost's TOMS 748. Arguments: problems, threads.
#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <chrono>
#include <cstdio>
#include <exception>
#include <numbers>
#include <random>

#include "lanewise/roots_lanes.hpp"

namespace {

using namespace lanewise;

constexpr double xtol = 1e-12;
constexpr double turn = 2 * std::numbers::pi;

struct Kepler {
  template <class V>
  V operator()(V x, V e, V mean) const {
    return x - (e * lanes::sin(x)) - mean;
  }
};

template <class Work>
double least_seconds(int runs, const Work& work) {
  double least = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

double solve_with_boost(double e, double mean) {
  std::uintmax_t iterations = 100;
  const auto [low, high] = boost::math::tools::toms748_solve(
      [=](double x) { return Kepler{}(x, e, mean); }, 0.0, turn,
      [](double a, double b) { return std::abs(b - a) <= xtol; }, iterations);
  return (low + high) / 2;
}

}  // namespace

int main(int argc, char** argv) try {
  const Index count = argc > 1 ? std::stol(argv[1]) : 1'000'000;
  const int threads = argc > 2 ? std::stoi(argv[2]) : 1;
  std::mt19937_64 random(1);
  std::vector<double> e(count);
  std::vector<double> mean(count);
  for (Index i = 0; i < count; ++i) {
    e[i] = std::uniform_real_distribution(0.0, 0.95)(random);
    mean[i] = std::uniform_real_distribution(0.0, turn)(random);
  }

  Roots<double> ours;
  const double seconds = least_seconds(15, [&] {
    ours = lanes::find_root<double, 2>(Kepler{}, 0.0, turn, {e, mean}, {.xtol = xtol}, {.threads = threads});
  });
  std::vector<double> theirs(count);
  const double peer = least_seconds(3, [&] {
#pragma omp parallel for num_threads(threads)
    for (Index i = 0; i < count; ++i) theirs[i] = solve_with_boost(e[i], mean[i]);
  });
  double difference = 0;
  for (Index i = 0; i < count; ++i) difference = std::max(difference, std::abs(ours.x.data()[i] - theirs[i]));
  std::printf(R"({"seconds": %g, "peer": %g, "difference": %g, "converged": %ld, "utilisation": %g})"
              "\n",
              seconds, peer, difference, ours.converged, ours.utilisation.share());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
