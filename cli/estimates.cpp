// `noise` and `delays`, which print what a scan's samples show.
#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "io/stacking.hpp"
#include "lanewise/calibration.hpp"

namespace lanewise::cli {
namespace {

struct EstimatesSettings {
  io::ScanFiles files;
  std::vector<io::Path> outputs;
  RunSettings run;
};

/// The outer slices of a stack may hold little signal.
const mri::Scan& middle_scan(const io::Dataset& dataset) {
  return dataset.frames[dataset.frames.size() / 2].scan;
}

int print_noise(const EstimatesSettings& settings) {
  const Console console(settings.run);
  const io::Dataset dataset = io::read_dataset(settings.files);
  fmt::print("{:.6g}\n", mri::estimate_noise(middle_scan(dataset), console.execution()));
  return exit_success;
}

void write_corrected(const EstimatesSettings& settings, const io::Dataset& dataset,
                     const mri::GradientDelays& delays, const Execution& execution) {
  Array<float> stacked;
  for (Index index = 0; const io::Frame& frame : dataset.frames) {
    const Array<float> moved =
        mri::correct_delays(frame.scan.trajectory.value_or(View<const float>{}), delays, execution);
    io::store_frame(moved.view(), index++, dataset.stack, stacked, execution);
  }
  const io::Layout layout{.content = io::Content::trajectory, .stack = dataset.layout.stack};
  std::vector<io::Output> outputs;
  outputs.reserve(settings.outputs.size());
  for (const io::Path& path : settings.outputs)
    outputs.push_back({path, std::as_const(stacked).view(), layout});
  write_outputs(outputs, execution);
}

int print_delays(const EstimatesSettings& settings) {
  const Console console(settings.run);
  io::check_outputs(settings.outputs, inputs_of(settings.files));
  const io::Dataset dataset = io::read_dataset(settings.files);
  const mri::GradientDelays delays = mri::estimate_delays(middle_scan(dataset), console.execution());
  if (!settings.outputs.empty()) write_corrected(settings, dataset, delays, console.execution());
  Table table;
  for (const auto& [name, delay] : {std::pair{"xx", delays.xx},
                                    {"yy", delays.yy},
                                    {"xy", delays.xy},
                                    {"zz", delays.zz},
                                    {"xz", delays.xz},
                                    {"yz", delays.yz}}) {
    if (delay != 0) table.emplace_back(name, fmt::format("{:+.4f}", delay));
  }
  print_table(stdout, table);
  return exit_success;
}

}  // namespace

Command noise_command() {
  const auto settings = std::make_shared<EstimatesSettings>();
  return {.name = "noise",
          .summary = "Estimate the noise in each sample from outer k-space",
          .examples = "  lanewise noise kspace.cfl -t traj.cfl",
          .options = join({scan_options(settings->files), run_options(settings->run)}),
          .run = [=] { return print_noise(*settings); }};
}

Command delays_command() {
  const auto settings = std::make_shared<EstimatesSettings>();
  const Options own{{"-o,--output", "FILE", "Write the corrected trajectory; may be repeated",
                     add_output(settings->outputs), Count::any}};
  return {.name = "delays",
          .summary = "Estimate and correct the gradient delays of a radial scan",
          .examples = "  lanewise delays kspace.cfl -t traj.cfl -o corrected.cfl",
          .options = join({scan_options(settings->files), own, run_options(settings->run)}),
          .run = [=] { return print_delays(*settings); }};
}

}  // namespace lanewise::cli
