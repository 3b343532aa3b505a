// Times our plans and cuFFT's on the same arrays, and prints a JSON object for each case.
#include <cufftXt.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "lanewise/fft.hpp"

namespace {

using namespace lanewise;

/// An array of `outer` × `lengths` × `inner`.
struct Case {
  Index outer;
  Shape lengths;
  Index inner = 1;
};

void check(int status) {
  if (status != 0) throw std::runtime_error("CUDA or cuFFT failed with status " + std::to_string(status));
}

/// The least mean over a few bursts of calls.
template <class Work>
double seconds(const Work& work) {
  constexpr int calls = 10;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  float least = INFINITY;
  for (int burst = 0; burst < 4; ++burst) {
    work();
    check(cudaEventRecord(start));
    for (int call = 0; call < calls; ++call) work();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    least = std::min(least, milliseconds);
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
  return least * 1e-3 / calls;
}

/// Its period is a prime, so no two lines are alike.
template <class Real>
void fill_with_noise(Real* values, Index count) {
  std::vector<Real> noise(std::min<Index>(count, 1000003));
  std::mt19937 random(1);
  std::ranges::generate(noise, [&] { return std::uniform_real_distribution<Real>(-1, 1)(random); });
  Index filled = std::ssize(noise);
  check(cudaMemcpy(values, noise.data(), filled * sizeof(Real), cudaMemcpyDefault));
  for (; filled < count; filled *= 2) {
    check(cudaMemcpy(values + filled, values, std::min(filled, count - filled) * sizeof(Real),
                     cudaMemcpyDefault));
  }
}

/// Over the arrays' last elements.
template <class T>
double difference(const Array<T>& ours, const Array<T>& theirs) {
  const Index count = std::min<Index>(ours.size(), 1 << 18);
  const auto tail = [&](const Array<T>& array) {
    return to_array(View<const T>(array.data() + array.size() - count, {count}, array.device()));
  };
  const Array<T> a = tail(ours);
  const Array<T> b = tail(theirs);
  double error = 0;
  double size = 0;
  for (Index i = 0; i < count; ++i) {
    error += std::norm(a.data()[i] - b.data()[i]);
    size += std::norm(b.data()[i]);
  }
  return std::sqrt(error / size);
}

/// cuFFT takes one batch axis, so with two it is called once for each outer index.
class Peer {
 public:
  Peer(const Case& job, cufftType type) : calls_(job.inner > 1 ? job.outer : 1) {
    std::vector<long long> lengths(job.lengths.begin(), job.lengths.end());
    long long* const layout = job.inner > 1 ? lengths.data() : nullptr;
    std::size_t work_bytes = 0;
    check(cufftCreate(&plan_));
    check(cufftMakePlanMany64(plan_, static_cast<int>(lengths.size()), lengths.data(), layout, job.inner, 1,
                              layout, job.inner, 1, type, job.inner > 1 ? job.inner : job.outer,
                              &work_bytes));
  }
  Peer(const Peer&) = delete;
  Peer(Peer&&) = delete;
  Peer& operator=(const Peer&) = delete;
  Peer& operator=(Peer&&) = delete;
  ~Peer() { cufftDestroy(plan_); }

  template <class In, class Out>
  void operator()(Array<In>& in, Array<Out>& out) const {
    const Index step = in.size() / calls_;
    const int direction = std::is_floating_point_v<Out> ? CUFFT_INVERSE : CUFFT_FORWARD;
    for (Index i = 0; i < calls_; ++i)
      check(cufftXtExec(plan_, in.data() + (i * step), out.data() + (i * step), direction));
  }

 private:
  Index calls_;
  cufftHandle plan_ = 0;
};

Shape shape_of(const Case& job) {
  Shape shape{job.outer};
  shape.insert(shape.end(), job.lengths.begin(), job.lengths.end());
  if (job.inner > 1) shape.push_back(job.inner);
  return shape;
}

FftOptions options_of(const Case& job) {
  FftOptions options;
  for (int axis = 1; axis <= std::ssize(job.lengths); ++axis) options.axes.push_back(axis);
  return options;
}

void print(const char* kind, const Case& job, double ours, double peer, double error) {
  std::printf(
      R"({"kind": "%s", "outer": %ld, "lengths": "%s", "inner": %ld, "ours": %g, "peer": %g, "difference": %g})"
      "\n",
      kind, job.outer, to_string(job.lengths).c_str(), job.inner, ours, peer, error);
}

constexpr Device gpu = Device::cuda();

template <class Real>
void time_complex(const Case& job) {
  constexpr bool single = std::is_same_v<Real, float>;
  const BasicFft<Real> plan(shape_of(job), options_of(job), {.device = gpu});
  const Peer peer(job, single ? CUFFT_C2C : CUFFT_Z2Z);
  Array<std::complex<Real>> in(plan.shape(), gpu);
  Array<std::complex<Real>> out(plan.shape(), gpu);
  Array<std::complex<Real>> expected(plan.shape(), gpu);
  fill_with_noise(reinterpret_cast<Real*>(in.data()), 2 * in.size());
  const View<const std::complex<Real>> from = std::as_const(in).view();
  const View<std::complex<Real>> to = out.view();
  const double ours = seconds([&] { plan.forward(from, to); });
  const double theirs = seconds([&] { peer(in, expected); });
  print(single ? "complex64" : "complex128", job, ours, theirs, difference(out, expected));
}

void time_real(const Case& job) {
  FftOptions options = options_of(job);
  const RealFft plan(shape_of(job), options, {.device = gpu});
  const Peer forward(job, CUFFT_R2C);
  Array<float> signal(plan.shape(), gpu);
  Array<Complex64> spectrum(plan.spectrum_shape(), gpu);
  Array<Complex64> expected(plan.spectrum_shape(), gpu);
  fill_with_noise(signal.data(), signal.size());
  double ours = seconds([&] { plan.forward(signal, spectrum); });
  double theirs = seconds([&] { forward(signal, expected); });
  print("real float32", job, ours, theirs, difference(spectrum, expected));

  // cuFFT does not scale, and overwrites the spectrum unless it is given a copy.
  options.norm = FftNorm::forward;
  const RealFft unscaled(shape_of(job), options, {.device = gpu});
  const Peer inverse(job, CUFFT_C2R);
  Array<float> result(plan.shape(), gpu);
  ours = seconds([&] { unscaled.inverse(spectrum, result); });
  theirs = seconds([&] {
    check(cudaMemcpyAsync(expected.data(), spectrum.data(), spectrum.size() * sizeof(Complex64),
                          cudaMemcpyDefault));
    inverse(expected, signal);
  });
  print("real inverse float32", job, ours, theirs, difference(result, signal));
}

}  // namespace

int main() try {
  for (const Case& job : std::vector<Case>{{1024, {65536}},
                                           {4096, {16384}},
                                           {2048, {32768}},
                                           {512, {131072}},
                                           {16, {65536}},
                                           {131072, {512}},
                                           {65536, {1000}},
                                           {65536, {1009}},
                                           {256, {512, 512}},
                                           {4, {256, 256, 256}},
                                           {1, {512}, 131072},
                                           {256, {512}, 512},
                                           {4, {512}, 32768},
                                           {4096, {120}, 120},
                                           {64, {4096}, 256}}) {
    time_complex<float>(job);
  }
  for (const Index length : {64, 1009, 4096, 16384, 65536, 65537, 1 << 20, 1 << 22})
    time_complex<float>({1, {length}});
  for (const Case& job : std::vector<Case>{{65536, {512}}, {128, {512, 512}}, {128, {512}, 512}})
    time_complex<double>(job);
  for (const Case& job : std::vector<Case>{{131072, {1024}}, {256, {512, 512}}}) time_real(job);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
