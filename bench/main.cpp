// Times the library from C++ on a simulated radial scan, with the arrays already on the device.
//
//   lanewise_bench DEVICE THREADS SIZE COILS SHOTS WORK...
//
// SIZE is like 256x256, and 0 threads or shots is the default. WORK is recon, default, maps, plan, forward,
// adjoint or normal. Each prints a line of JSON.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <map>
#include <sstream>

#include "core/context.hpp"
#include "lanewise/mri.hpp"
#include "lanewise/simulate.hpp"

namespace {

using namespace lanewise;

Shape parse_shape(const std::string& text) {
  Shape shape;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, 'x');) shape.push_back(std::stoll(part));
  return shape;
}

/// The first run, and the median of those that fit in about a second after it. A run queues `calls` calls.
std::pair<double, double> time_runs(const std::function<void()>& work, int calls, const Context& context) {
  const auto once = [&] {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    context.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  };
  const double first = once();
  if (first > 5) return {first, first};
  std::vector<double> times{once()};
  const auto runs = std::clamp<std::size_t>(std::llround(1 / (times[0] * calls)), 1, 200);
  while (times.size() < runs) times.push_back(once());
  std::ranges::sort(times);
  return {first, times[times.size() / 2]};
}

void measure(const std::vector<std::string>& arguments) {
  const Device device = parse_device(arguments.at(0)).value_or(Device::cpu());
  const Execution execution{.device = device, .threads = std::stoi(arguments.at(1))};
  const Context context(execution, device);
  mri::SimulationOptions options{.shape = parse_shape(arguments.at(2)), .coils = std::stoll(arguments.at(3))};
  if (arguments.at(4) != "0") options.shots = std::stoll(arguments[4]);

  mri::Simulation data = mri::simulate(options);
  if (device.is_cuda()) {
    data.trajectory = to_array(data.trajectory.view(), device);
    for (Array<Complex64>* array : {&data.kspace, &data.maps, &data.image})
      *array = to_array(array->view(), device);
  }
  const mri::Scan scan{.kspace = data.kspace, .trajectory = data.trajectory, .shape = options.shape};

  for (std::size_t i = 5; i < arguments.size(); ++i) {
    const std::string& name = arguments[i];
    std::optional<Nufft> nufft;
    std::optional<mri::Sense> sense;
    Array<Complex64> out;
    if (name == "forward" || name == "adjoint") {
      nufft.emplace(data.trajectory, options.shape, NufftOptions{}, execution);
      out = Array<Complex64>(name == "forward" ? data.kspace.shape() : data.maps.shape(), device);
    } else if (name == "normal") {
      sense.emplace(data.trajectory, data.maps, NufftOptions{}, execution);
      out = Array<Complex64>(options.shape, device);
    }
    const std::map<std::string, std::function<void()>> works{
        {"recon",
         [&] { mri::reconstruct(scan, {.maps = data.maps, .lambda = 0.001, .iterations = 30}, execution); }},
        {"default", [&] { mri::reconstruct(scan, {}, execution); }},
        {"maps", [&] { mri::estimate_maps(scan, {}, execution); }},
        {"plan", [&] { const Nufft plan(data.trajectory, options.shape, {}, execution); }},
        {"forward", [&] { nufft->forward(data.maps, out, execution); }},
        {"adjoint", [&] { nufft->adjoint(data.kspace, out, execution); }},
        {"normal", [&] { sense->normal(data.image, out, execution); }}};
    take_peak_memory(device);
    const auto [first, median] =
        time_runs(works.at(name), device.is_cuda() && !out.empty() ? 10 : 1, context);
    fmt::print(
        R"({{"work": "{}", "size": "{}", "seconds": {:.4g}, "first_seconds": {:.4g}, "peak_gb": {:.3f}}})"
        "\n",
        name, arguments[2], median, first, static_cast<double>(take_peak_memory(device)) / 1e9);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  measure({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nusage: lanewise_bench DEVICE THREADS SIZE COILS SHOTS WORK...\n", error.what());
  return 1;
}
