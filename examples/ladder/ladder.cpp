#include "ladder.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "lanewise/error.hpp"
#include "lanewise/nudft.hpp"

namespace ladder {

using lanewise::Index;

Problem::Problem(int cube_size, int sample_count, int voxel_count) : size(cube_size) {
  if (size < 2 || size > 512 || sample_count < 1 || voxel_count < 1)
    throw lanewise::InvalidArgument("expected a size of 2 to 512, and at least one sample and one voxel");
  const auto length = static_cast<float>(size);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-length / 2, length / 2);
  std::normal_distribution<float> normal;
  for (int m = 0; m < sample_count; ++m) {
    for (std::vector<float>* k : {&kx, &ky, &kz}) k->push_back(uniform(random));
    for (auto* values : {&phi, &d}) {
      const float real = normal(random);
      values->emplace_back(real, normal(random));
    }
  }

  const int spacing = std::max(1, cube_voxels() / voxel_count);
  const auto position = [&](int n) {
    const int from_centre = (n % size) - (size / 2);
    return static_cast<float>(from_centre) / length;
  };
  for (int first = 0; first + spacing <= cube_voxels(); first += spacing) {
    const int n = first + static_cast<int>(random() % spacing);
    place.push_back(n);
    x.push_back(position(n / size / size));
    y.push_back(position(n / size));
    z.push_back(position(n));
  }
}

Result factored(const Problem& problem, lanewise::Device device) {
  const Index samples = problem.samples();
  std::vector<float> k;
  for (Index m = 0; m < samples; ++m) k.insert(k.end(), {problem.kx[m], problem.ky[m], problem.kz[m]});
  const std::vector<std::complex<double>> phi(problem.phi.begin(), problem.phi.end());
  const lanewise::Shape cube(3, problem.size);

  const lanewise::Nudft sum(lanewise::View<const float>(k.data(), {samples, 3}), cube,
                            {.basis = lanewise::View(phi.data(), {samples})}, {.device = device});
  const auto d = lanewise::to_array(lanewise::View(problem.d.data(), {samples}), device);
  lanewise::Array<lanewise::Complex64> image(cube, device);
  Result result;
  result.seconds = seconds_for([&] {
    sum.adjoint(d, image);
    lanewise::to_array(lanewise::View(image.data(), {1}, device));  // waits for a GPU
  });

  // Lanewise divides by the root of the number of voxels.
  const auto scale = static_cast<float>(std::sqrt(problem.cube_voxels()));
  const auto host = lanewise::to_array(image.view());
  for (const int n : problem.place) result.sums.push_back(host.data()[n] * scale);
  return result;
}

std::vector<Rung> rungs([[maybe_unused]] lanewise::Device device) {
#if LADDER_WITH_CUDA
  std::vector<Rung> all = device.is_cuda() ? gpu_loops() : cpu_loops();
#else
  std::vector<Rung> all = cpu_loops();
#endif
  all.push_back({"factoring", [device](const Problem& problem) { return factored(problem, device); }});
  return all;
}

double seconds_for(const std::function<void()>& work) {
  double shortest = std::numeric_limits<double>::infinity();
  double total = 0;
  for (int run = 0; total < (run < 2 ? 2.0 : 0.1); ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    shortest = std::min(shortest, seconds);
    total += seconds;
  }
  return shortest;
}

double relative_error(const Problem& problem, const Result& result) {
  using Double = std::complex<double>;
  const auto position = [&](int n) {
    const int from_centre = (n % problem.size) - (problem.size / 2);
    return static_cast<double>(from_centre) / problem.size;
  };
  const int step = (problem.voxels() / 256) | 1;
  double error = 0;
  double norm = 0;
#pragma omp parallel for reduction(+ : error, norm)
  for (int i = 0; i < problem.voxels(); i += step) {
    const int n = problem.place[i];
    const double x = position(n / problem.size / problem.size);
    const double y = position(n / problem.size);
    const double z = position(n);
    Double sum = 0;
    for (int m = 0; m < problem.samples(); ++m) {
      const double turns = (problem.kx[m] * x) + (problem.ky[m] * y) + (problem.kz[m] * z);
      sum += std::conj(Double(problem.phi[m])) * Double(problem.d[m]) *
             std::polar(1.0, 2 * std::numbers::pi * turns);
    }
    error += std::norm(Double(result.sums[i]) - sum);
    norm += std::norm(sum);
  }
  return std::sqrt(error / norm);
}

}  // namespace ladder
