#include "lanewise/simulate.hpp"

#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"

namespace lanewise::cli {
namespace {

struct SimulateSettings {
  mri::SimulationOptions simulation;
  std::vector<io::Path> kspace;
  std::vector<io::Path> trajectory;
  std::vector<io::Path> maps;
  std::vector<io::Path> image;
  RunSettings run;
};

Options options_for(SimulateSettings& settings) {
  mri::SimulationOptions& simulation = settings.simulation;
  const Options own{
      {"-o,--output", "FILE", "Write the k-space", add_output(settings.kspace), Count::at_least_one},
      {"-t,--trajectory", "FILE", "Write the trajectory; every scan but a Cartesian one needs it",
       add_output(settings.trajectory), Count::any},
      {"--maps", "FILE", "Write the true coil maps", add_output(settings.maps), Count::any},
      {"--image", "FILE", "Write the true image", add_output(settings.image), Count::any},
      {"--sampling", "KIND", "radial, spiral or cartesian [radial]",
       [&](const std::string& name) { simulation.sampling = mri::parse_sampling(name); }},
      {"--size", "N[xN[xN]]", "Image size; N alone is N x N [256]", set_size(simulation.shape)},
      {"--coils", "N", fmt::format("Receive coils [{}]", simulation.coils),
       set_number(simulation.coils, Index{1})},
      {"--shots", "N", "Spokes or interleaves [enough for the size]", set_number(simulation.shots, Index{1})},
      {"--acceleration", "R", "Keep about one shot or line in R [1]", set_number(simulation.acceleration, 1)},
      {"--calibration-size", "N",
       fmt::format("Width of a Cartesian scan's fully sampled centre [{}]", simulation.calibration_size),
       set_number(simulation.calibration_size, Index{0})},
      {"--noise", "SIGMA", "Noise in each sample; the brightest tissue is 1 [0]",
       set_number(simulation.noise, 0.0)},
      {"--seed", "N", "Seed of the noise [0]", set_number(simulation.seed, std::uint64_t{0})},
  };
  return join({own, run_options(settings.run)});
}

void check(const SimulateSettings& settings) {
  const bool cartesian = settings.simulation.sampling == mri::Sampling::cartesian;
  if (cartesian == settings.trajectory.empty()) return;
  throw InvalidArgument(cartesian ? "a Cartesian scan has no trajectory; leave out -t"
                                  : "the scan cannot be reconstructed without its trajectory; give -t FILE");
}

int run(const SimulateSettings& settings) {
  Console console(settings.run);
  std::vector<io::Path> paths;
  for (const auto* group : {&settings.kspace, &settings.trajectory, &settings.maps, &settings.image}) {
    paths.insert(paths.end(), group->begin(), group->end());
  }
  io::check_outputs(paths);

  mri::SimulationOptions options = settings.simulation;
  if (options.shape.size() == 1) options.shape.push_back(options.shape.front());
  const mri::Simulation scan = mri::simulate(options, console.execution());

  std::vector<io::Output> outputs;
  const auto add = [&](const std::vector<io::Path>& group, const auto& array, io::Content content) {
    for (const io::Path& path : group) outputs.push_back({path, array.view(), {.content = content}});
  };
  add(settings.kspace, scan.kspace, scan.trajectory.empty() ? io::Content::cartesian : io::Content::kspace);
  add(settings.trajectory, scan.trajectory, io::Content::trajectory);
  add(settings.maps, scan.maps, io::Content::maps);
  add(settings.image, scan.image, io::Content::image);
  write_outputs(outputs, console.execution());
  console.summarise({{"sampling", to_string(options.sampling)},
                     {"image", to_string(options.shape)},
                     {"k-space", to_string(scan.kspace.shape()) + ", coils first"}});
  return exit_success;
}

}  // namespace

Command simulate_command() {
  const auto settings = std::make_shared<SimulateSettings>();
  return {.name = "simulate",
          .summary = "Make a multi-coil scan of an analytic phantom",
          .examples =
              "  lanewise simulate -o kspace.cfl -t traj.cfl --image truth.cfl\n"
              "  lanewise simulate -o kspace.npy -t traj.npy --size 64x64x64 --noise 0.01\n"
              "  lanewise simulate -o kspace.npy --sampling cartesian --acceleration 3",
          .options = options_for(*settings),
          .check = [=] { check(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
