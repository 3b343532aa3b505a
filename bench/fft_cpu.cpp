// Times the CPU's FFT beside FFTW's, and prints one JSON object for each case.
//
//   lanewise_bench_fft_cpu THREADS WISDOM_FOLDER CASE...
//
// A case is TYPE:SHAPE:AXES, such as c64:8x512x512:12. The type is c64 or c128, r32 or r64 for real signals,
// or i32 or i64 for the way back to them. AXES has a digit for each axis. The transforms are out of place.
#include <fftw3.h>
#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <random>
#include <span>
#include <sstream>

#include "lanewise/fft.hpp"

namespace {

using namespace lanewise;
using Work = std::function<void()>;

template <class Real>
struct Fftw;

#define LANEWISE_NAME_FFTW(Real, prefix)                               \
  template <>                                                          \
  struct Fftw<Real> {                                                  \
    using Complex = prefix##_complex;                                  \
    static constexpr auto name = #prefix;                              \
    static constexpr auto set_threads = prefix##_plan_with_nthreads;   \
    static constexpr auto load = prefix##_import_wisdom_from_filename; \
    static constexpr auto save = prefix##_export_wisdom_to_filename;   \
    static constexpr auto complex = prefix##_plan_guru64_dft;          \
    static constexpr auto from_real = prefix##_plan_guru64_dft_r2c;    \
    static constexpr auto to_real = prefix##_plan_guru64_dft_c2r;      \
    static constexpr auto execute = prefix##_execute;                  \
    static constexpr auto destroy = prefix##_destroy_plan;             \
  };
LANEWISE_NAME_FFTW(float, fftwf)
LANEWISE_NAME_FFTW(double, fftw)

struct Case {
  std::string name;
  std::string type;
  Shape shape;
  std::vector<int> axes;
};

Case parse(const std::string& name) {
  Case parsed{.name = name, .type = name.substr(0, name.find(':')), .shape = {}, .axes = {}};
  std::istringstream lengths(name.substr(name.find(':') + 1));
  for (char next = 'x'; next == 'x'; lengths >> next) lengths >> parsed.shape.emplace_back();
  for (const char digit : name.substr(name.rfind(':') + 1)) parsed.axes.push_back(digit - '0');
  return parsed;
}

double seconds_of(const Work& work, Index repeats = 1) {
  const auto start = std::chrono::steady_clock::now();
  for (Index i = 0; i < repeats; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(repeats);
}

/// The two take turns, so that a change in the machine's load reaches both.
std::array<double, 2> least_seconds(const std::array<Work, 2>& works) {
  std::array<double, 2> least{seconds_of(works[0]), seconds_of(works[1])};
  for (int round = 0; round < 4; ++round) {
    for (int side = 0; side < 2; ++side) {
      const auto repeats = static_cast<Index>(std::ceil(1e-4 / least[side]));
      double spent = 0;
      for (int run = 0; run < 2 || spent < 0.008; ++run) {
        const double seconds = seconds_of(works[side], repeats);
        least[side] = std::min(least[side], seconds);
        spent += seconds * static_cast<double>(repeats);
      }
    }
  }
  return least;
}

template <class Real, class T>
std::span<Real> scalars(Array<T>& array) {
  return {reinterpret_cast<Real*>(array.data()), array.size() * sizeof(T) / sizeof(Real)};
}

template <class Real, class In, class Out>
auto plan_fftw(const Case& job, const View<In>& in, const View<Out>& out) {
  using Complex = typename Fftw<Real>::Complex;
  std::array<std::vector<fftw_iodim64>, 2> dimensions;
  for (int axis = 0; axis < in.rank(); ++axis) {
    dimensions[std::ranges::count(job.axes, axis)].push_back(
        {job.shape[axis], in.strides[axis], out.strides[axis]});
  }
  const auto plan = [&](auto planner, auto... rest) {
    return planner(static_cast<int>(dimensions[1].size()), dimensions[1].data(),
                   static_cast<int>(dimensions[0].size()), dimensions[0].data(), rest..., FFTW_MEASURE);
  };
  if constexpr (std::is_same_v<In, Real>) {
    return plan(Fftw<Real>::from_real, in.data, reinterpret_cast<Complex*>(out.data));
  } else if constexpr (std::is_same_v<Out, Real>) {
    return plan(Fftw<Real>::to_real, reinterpret_cast<Complex*>(in.data), out.data);
  } else {
    return plan(Fftw<Real>::complex, reinterpret_cast<Complex*>(in.data),
                reinterpret_cast<Complex*>(out.data), FFTW_FORWARD);
  }
}

Index heap_bytes() {
  return static_cast<Index>(mallinfo2().uordblks + mallinfo2().hblkhd);
}

template <class Real, class In, class Out>
void measure(const Case& job, int threads, const std::string& wisdom_folder) {
  constexpr bool real = !std::is_same_v<In, Out>;
  constexpr bool inverse = std::is_same_v<Out, Real>;
  Shape halved = job.shape;
  if (real) halved[job.axes.back()] = (halved[job.axes.back()] / 2) + 1;
  Array<In> in(inverse ? halved : job.shape);
  Array<Out> out(inverse ? job.shape : halved);
  const View<const In> from = std::as_const(in).view();
  const View<Out> to = out.view();

  const std::string wisdom = fmt::format("{}/{}-{}.wisdom", wisdom_folder, Fftw<Real>::name, threads);
  Fftw<Real>::set_threads(threads);
  Fftw<Real>::load(wisdom.c_str());
  const auto peer = plan_fftw<Real>(job, in.view(), to);
  Fftw<Real>::save(wisdom.c_str());

  std::mt19937 random(1);
  std::uniform_real_distribution<Real> uniform(-1, 1);
  std::ranges::generate(scalars<Real>(in), [&] { return uniform(random); });
  const Execution execution{.device = Device::cpu(), .threads = threads};
  const FftOptions options{.axes = job.axes, .norm = inverse ? FftNorm::forward : FftNorm::backward};
  std::ranges::fill(scalars<Real>(out), 0);
  take_peak_memory(Device::cpu());
  const Index arrays = take_peak_memory(Device::cpu());
  Work ours;
  const double first_call = seconds_of([&] {
    ours = [&, plan = std::conditional_t<real, BasicRealFft<Real>, BasicFft<Real>>(job.shape, options,
                                                                                   execution)] {
      if constexpr (inverse) {
        plan.inverse(from, to, execution);
      } else {
        plan.forward(from, to, execution);
      }
    };
    ours();
  });
  take_peak_memory(Device::cpu());
  ours();
  const Index workspace = take_peak_memory(Device::cpu()) - arrays;

  const std::vector<Real> found(scalars<Real>(out).begin(), scalars<Real>(out).end());
  Fftw<Real>::execute(peer);
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; const double expected : scalars<Real>(out)) {
    difference += std::pow(found[i++] - expected, 2);
    size += expected * expected;
  }

  // FFTW's way back to a real signal overwrites its input, which would soon overflow.
  if (inverse) std::ranges::fill(scalars<Real>(in), 0);
  const auto seconds = least_seconds({ours, [&] { Fftw<Real>::execute(peer); }});
  const Index with_peer = heap_bytes();
  Fftw<Real>::destroy(peer);
  fmt::print(R"({{"case": "{}", "ours": {}, "fftw": {}, "first_call": {}, "difference": {}, "bytes": {}, )"
             R"("fftw_plan_bytes": {}}})"
             "\n",
             job.name, seconds[0], seconds[1], first_call, std::sqrt(difference / size), workspace,
             with_peer - heap_bytes());
}

template <class Real>
void measure(const Case& job, int threads, const std::string& wisdom_folder) {
  using Complex = std::complex<Real>;
  if (job.type[0] == 'r') {
    measure<Real, Real, Complex>(job, threads, wisdom_folder);
  } else if (job.type[0] == 'i') {
    measure<Real, Complex, Real>(job, threads, wisdom_folder);
  } else {
    measure<Real, Complex, Complex>(job, threads, wisdom_folder);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  const int threads = std::stoi(arguments.at(1));
  fftw_init_threads();
  fftwf_init_threads();
  for (std::size_t i = 3; i < arguments.size(); ++i) {
    const Case job = parse(arguments[i]);
    if (job.type == "c64" || job.type.ends_with("32")) {
      measure<float>(job, threads, arguments[2]);
    } else {
      measure<double>(job, threads, arguments[2]);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
