// Times the padded convolution of 8 images, on one thread, beside FFTW pruned by hand: each axis transforms
// only the lines that are not zero going in, or that are wanted coming out.
//
//   lanewise_bench_convolution DIMENSIONS LENGTH...
#include <fftw3.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>
#include <random>
#include <span>
#include <string>

#include "lanewise/mri.hpp"

namespace {

using namespace lanewise;

constexpr Index images = 8;

template <class Work>
double best_seconds(const Work& work) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> best = std::chrono::hours(1);
  const auto end = Clock::now() + std::chrono::seconds(1);
  for (int run = 0; run < 3 || Clock::now() < end; ++run) {
    const auto start = Clock::now();
    work();
    best = std::min<std::chrono::duration<double>>(best, Clock::now() - start);
  }
  return best.count();
}

class PrunedConvolution {
 public:
  PrunedConvolution(int dimensions, int length)
      : length_(length),
        depth_(dimensions == 3 ? length : 1),
        // Spare elements keep rows that are a power of two long out of each other's cache sets.
        strides_{(2 * length + 1) * (2 * length + 8), 2 * length + 8, 1},
        grid_({Index{dimensions == 3 ? 2 * length : 1} * strides_[0]}),
        spectrum_(grid_.size(), 1.0F / static_cast<float>(grid_.size())) {
    for (int axis = 2; axis >= 3 - dimensions; --axis) plans_.push_back(plan(axis, FFTW_FORWARD));
    for (int axis = 3 - dimensions; axis < 3; ++axis) plans_.push_back(plan(axis, FFTW_BACKWARD));
  }

  void apply(const Complex64* image, Complex64* result) {
    std::fill_n(grid_.data(), grid_.size(), 0);
    for (Index row = 0; row < Index{depth_} * length_; ++row)
      std::copy_n(image + (row * length_), length_, row_at(row));
    for (std::size_t step = 0; step < plans_.size(); ++step) {
      if (2 * step == plans_.size()) {
        std::ranges::transform(spectrum_, std::span(grid_.data(), spectrum_.size()), grid_.data(),
                               std::multiplies{});
      }
      fftwf_execute(plans_[step].get());
    }
    for (Index row = 0; row < Index{depth_} * length_; ++row)
      std::copy_n(row_at(row), length_, result + (row * length_));
  }

 private:
  using Plan = std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan)>;

  Complex64* row_at(Index row) {
    return grid_.data() + (row / length_ * strides_[0]) + (row % length_ * strides_[1]);
  }

  /// Later axes are already padded, and earlier ones not yet.
  Plan plan(int axis, int sign) {
    const fftwf_iodim along{2 * length_, strides_.at(axis), strides_.at(axis)};
    std::vector<fftwf_iodim> others;
    for (int other = 0; other < 3; ++other) {
      const int filled = other == 0 ? depth_ : length_;
      if (other != axis)
        others.push_back({other > axis ? 2 * length_ : filled, strides_.at(other), strides_.at(other)});
    }
    auto* data = reinterpret_cast<fftwf_complex*>(grid_.data());
    return {fftwf_plan_guru_dft(1, &along, 2, others.data(), data, data, sign, FFTW_MEASURE),
            fftwf_destroy_plan};
  }

  int length_;
  int depth_;
  std::array<int, 3> strides_;
  Array<Complex64> grid_;
  std::vector<float> spectrum_;
  std::vector<Plan> plans_;
};

void compare(int dimensions, int length) {
  const Shape shape(dimensions, length);
  Shape batch = shape;
  batch.insert(batch.begin(), images);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-0.5F, 0.5F);
  Array<float> trajectory({1000, dimensions});
  Array<Complex64> input(batch);
  Array<Complex64> result(batch);
  std::generate_n(trajectory.data(), trajectory.size(), [&] { return uniform(random); });
  std::generate_n(input.data(), input.size(), [&] { return Complex64(uniform(random), uniform(random)); });

  const Execution execution{.device = Device::cpu(), .threads = 1};
  const Nufft nufft(trajectory, shape, {.units = TrajectoryUnits::pixel}, execution);
  const double ours = best_seconds([&] { nufft.normal(input, result, execution); });
  PrunedConvolution pruned(dimensions, length);
  const Index pixels = element_count(shape);
  const double peer = best_seconds([&] {
    for (Index i = 0; i < images; ++i)
      pruned.apply(input.data() + (i * pixels), result.data() + (i * pixels));
  });
  std::printf("{\"size\": \"%s\", \"seconds\": %.4g, \"peer_seconds\": %.4g}\n", to_string(shape).c_str(),
              ours, peer);
}

}  // namespace

int main(int argc, char** argv) try {
  for (int i = 2; i < argc; ++i) compare(std::stoi(argv[1]), std::stoi(argv[i]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
