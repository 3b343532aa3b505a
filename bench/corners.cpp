// Times one feature from C++ for bench/corners.py, and prints its least time as JSON.
//
//   lanewise_bench_corners DEVICE THREADS FEATURE [SETTING...]
//
// The inputs are files in the working folder, and are on the device before the clock starts.
#include <fmt/core.h>

#include <chrono>
#include <ctime>
#include <functional>
#include <map>
#include <numbers>

#include "core/context.hpp"
#include "lanewise/convolve.hpp"
#include "lanewise/fft.hpp"
#include "lanewise/matrix_files.hpp"
#include "lanewise/nudft.hpp"
#include "lanewise/orbit_files.hpp"
#include "lanewise/roots.hpp"
#include "lanewise/sequence_files.hpp"
#include "lanewise/sort.hpp"

namespace {

using namespace lanewise;

class Job {
 public:
  explicit Job(const std::vector<std::string>& arguments)
      : device_(parse_device(arguments.at(0)).value_or(Device::cpu())),
        execution_{.device = device_, .threads = std::stoi(arguments.at(1))},
        feature_(arguments.at(2)),
        settings_(arguments.begin() + 3, arguments.end()) {}

  void run() const {
    const bool is_double = std::filesystem::exists("x.npy") && io::holds_double_precision("x.npy");
    const std::map<std::string, void (Job::*)() const> features{
        {"fft", is_double ? &Job::fft<double> : &Job::fft<float>},
        {"convolve", is_double ? &Job::convolve<double> : &Job::convolve<float>},
        {"sort", is_double ? &Job::sort<double> : &Job::sort<float>},
        {"argsort", is_double ? &Job::sort<double> : &Job::sort<float>},
        {"nufft", &Job::adjoint<Nufft>},
        {"nudft", &Job::adjoint<Nudft>},
        {"recon", &Job::reconstruct},
        {"maps", &Job::maps},
        {"orbits", &Job::integrate},
        {"solve", &Job::solve},
        {"root", &Job::root},
        {"dtw", &Job::warp},
        {"levenshtein", &Job::edit},
        {"align", &Job::align}};
    (this->*features.at(feature_))();
  }

 private:
  /// One thread's CPU time does not grow when the machine is busy.
  [[nodiscard]] double now() const {
    if (device_.is_cuda() || execution_.threads != 1)
      return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  }

  void time(const std::function<void()>& work) const {
    const Context context(execution_, device_);
    double least = HUGE_VAL;
    double spent = 0;
    Index calls = 1;
    for (int run = 0; spent < (run < 3 ? 0.3 : 0.03); ++run) {
      const double start = now();
      for (Index call = 0; call < calls; ++call) work();
      context.synchronize();
      const double seconds = now() - start;
      spent += seconds;
      if (seconds < 5e-4) {
        calls *= 4;
      } else {
        least = std::min(least, seconds / static_cast<double>(calls));
      }
    }
    fmt::print("{{\"seconds\": {}}}\n", least);
  }

  template <class T>
  [[nodiscard]] Array<T> near(const Array<T>& array) const {
    return to_array(array.view(), device_);
  }

  [[nodiscard]] Shape numbers() const {
    Shape values;
    for (const std::string& setting : settings_) values.push_back(std::stoll(setting));
    return values;
  }

  [[nodiscard]] Pairing pairing() const { return settings_.empty() ? Pairing::all : Pairing::matched; }

  template <class T>
  void fft() const {
    const auto x = near(io::read_array<T>("x.npy"));
    const Shape axes = numbers();
    const BasicFft<T> plan(x.shape(), {.axes = {axes.begin(), axes.end()}}, execution_);
    Array<std::complex<T>> spectrum(x.shape(), device_);
    time([&, in = x.view(), out = spectrum.view()] { plan.forward(in, out, execution_); });
  }

  template <class T>
  void convolve() const {
    const auto x = near(io::read_real_array<T>("x.npy"));
    const auto h = near(io::read_real_array<T>("h.npy"));
    Array<T> result(x.shape(), device_);
    time([&] {
      Convolver<T>(h, x.shape(), {.mode = ConvolveMode::same}, execution_).apply(x, result, execution_);
    });
  }

  template <class T>
  void sort() const {
    const auto x = near(io::read_real_array<T>("x.npy"));
    Array<T> sorted(x.shape(), device_);
    Array<Index> order(x.shape(), device_);
    if (feature_ == "sort") {
      time([&] { lanewise::sort<T>(x, sorted, {}, execution_); });
    } else {
      time([&] { argsort(x.view(), order, {}, execution_); });
    }
  }

  template <class Operator>
  void adjoint() const {
    const auto kspace = near(io::read_array("kspace.npy"));
    const auto trajectory = near(io::read_real_array("traj.npy"));
    const Shape shape = numbers();
    Shape batch = shape;
    batch.insert(batch.begin(), kspace.shape()[0]);
    Array<Complex64> images(batch, device_);
    time([&] { Operator(trajectory.view(), shape, {}, execution_).adjoint(kspace, images, execution_); });
  }

  void reconstruct() const {
    const auto kspace = near(io::read_array("kspace.npy"));
    const auto trajectory = near(io::read_trajectory("traj.npy"));
    const auto maps = near(io::read_array("maps.npy"));
    mri::ReconstructionOptions options{.maps = maps,
                                       .lambda = std::stod(settings_.at(1)),
                                       .iterations = std::stoi(settings_.at(2)),
                                       .regulariser = mri::parse_regulariser(settings_.at(0))};
    Array<Complex64> anatomy;
    if (options.regulariser == mri::Regulariser::anatomical) {
      anatomy = near(io::read_array("anatomy.npy"));
      options.reference = anatomy;
    }
    time([&] { mri::reconstruct({.kspace = kspace, .trajectory = trajectory}, options, execution_); });
  }

  void maps() const {
    const auto kspace = near(io::read_array("kspace.npy"));
    time([&] { mri::estimate_maps({.kspace = kspace}, {}, execution_); });
  }

  void integrate() const {
    const orbits::Ensemble ensemble = orbits::read_systems("states.npy").ensemble;
    const double until = std::stod(settings_.at(0));
    const orbits::Options options{.step = {std::stod(settings_.at(1))}};
    time([&] { orbits::integrate(ensemble, until, options, execution_); });
  }

  void solve() const {
    const io::MatrixFile file("A.mtx");
    const auto starts = to_array(file.row_starts(), device_);
    const auto columns = to_array(file.columns(), device_);
    const auto entries = near(file.entries<double>());
    const auto b = near(io::read_real_array<double>("b.npy"));
    Array<double> x(b.shape(), device_);
    const linalg::Csr<double> sparse{file.shape(), starts.view(), columns.view(), entries};
    const linalg::Options options{.method = linalg::parse_method(settings_.at(0))};
    time([&] { (void)linalg::Matrix<double>(sparse, execution_).solve({.b = b}, x, options, execution_); });
  }

  void root() const {
    const auto e = near(io::read_real_array<double>("e.npy"));
    const auto mean = near(io::read_real_array<double>("M.npy"));
    const Expression f(settings_.at(0));
    const RootOptions options{.xtol = std::stod(settings_.at(1))};
    time([&] { find_root(f, 0.0, 2 * std::numbers::pi, {{"e", e}, {"M", mean}}, options, execution_); });
  }

  void warp() const {
    const auto xs = near(io::read_real_array<double>("xs.npy"));
    const auto ys = near(io::read_real_array<double>("ys.npy"));
    time([&] { dtw<double>({xs}, {ys}, {}, execution_); });
  }

  void edit() const {
    const auto xs = decode_utf8(io::read_texts("xs.txt").texts);
    const auto ys = decode_utf8(io::read_texts("ys.txt").texts);
    const Sequences<char32_t> rows = xs;
    const Sequences<char32_t> columns = ys;
    if (xs.size() == 1 && ys.size() == 1) {
      const std::u32string_view x(xs.values.data(), xs.values.size());
      const std::u32string_view y(ys.values.data(), ys.values.size());
      time([&] { levenshtein(x, y, execution_); });
      return;
    }
    time([&] { levenshtein(rows, columns, pairing(), execution_); });
  }

  void align() const {
    const auto xs = io::read_residues("xs.txt").texts;
    const auto ys = io::read_residues("ys.txt").texts;
    const AlignOptions options{.pairing = pairing()};
    time([&] { lanewise::align(xs, ys, options, execution_); });
  }

  Device device_;
  Execution execution_;
  std::string feature_;
  std::vector<std::string> settings_;
};

}  // namespace

int main(int argc, char** argv) try {
  Job({argv + 1, argv + argc}).run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
