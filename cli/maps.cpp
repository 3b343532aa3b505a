#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"

namespace lanewise::cli {
namespace {

struct MapsSettings {
  io::ScanFiles files;
  std::vector<io::Path> outputs;
  mri::EspiritOptions espirit;
  RunSettings run;
};

Options options_for(MapsSettings& settings) {
  const Options own{{"-o,--output", "FILE", "Write the maps; may be repeated", add_output(settings.outputs),
                     Count::at_least_one}};
  return join(
      {own, scan_options(settings.files), espirit_options(settings.espirit), run_options(settings.run)});
}

int run(const MapsSettings& settings) {
  Console console(settings.run);
  io::check_outputs(settings.outputs, inputs_of(settings.files));
  const io::Dataset dataset = io::read_dataset(settings.files);
  const Array<Complex64> maps = io::estimate_maps(dataset, settings.espirit, console.execution());

  const io::Layout layout = io::layout_of_maps(dataset.layout, settings.espirit);
  std::vector<io::Output> outputs;
  outputs.reserve(settings.outputs.size());
  for (const io::Path& path : settings.outputs) outputs.push_back({path, maps.view(), layout});
  write_outputs(outputs, console.execution());
  console.summarise({{"maps", to_string(maps.shape())}}, dataset.notes);
  return exit_success;
}

}  // namespace

Command maps_command() {
  const auto settings = std::make_shared<MapsSettings>();
  return {.name = "maps",
          .summary = "Estimate coil maps by ESPIRiT",
          .examples =
              "  lanewise maps kspace.cfl -t traj.cfl -o maps.cfl -o maps.png\n"
              "  lanewise maps scan.h5 -o maps.npy --sets 2",
          .options = options_for(*settings),
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
