// `whiten` and `compress`, which rewrite raw data with its coils mixed.
#include <numeric>

#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "io/stacking.hpp"
#include "lanewise/calibration.hpp"

namespace lanewise::cli {
namespace {

struct CoilsSettings {
  io::ScanFiles files;
  std::vector<io::Path> outputs;
  std::vector<io::Path> matrices;
  std::optional<double> dwell_ratio;
  mri::CompressionOptions compression;
  RunSettings run;
};

Options shared_options(CoilsSettings& settings) {
  return {
      {"KSPACE", "FILE", "Raw data, with its coils where its format has them",
       [&](const std::string& name) { settings.files.kspace = name; }, Count::required},
      {"-t,--trajectory", "FILE", "Its sample positions, for an array of (coil, sample)",
       [&](const std::string& name) { settings.files.trajectory = name; }},
      {"--frames", "N", "The first axis of a NumPy array, or the last of a MATLAB one, is N frames",
       set_number(settings.files.frames, Index{1})},
      {"-o,--output", "FILE", "Write the k-space; may be repeated", add_output(settings.outputs),
       Count::at_least_one},
      {"--save-matrix", "FILE", "Write the matrix, as (new coil, old coil)", add_output(settings.matrices)}};
}

/// Every frame's k-space as one array, so that they share their virtual coils.
class RawData {
 public:
  RawData(const io::ScanFiles& files, const Execution& execution) : dataset_(io::read_dataset(files)) {
    coils_first_ = dataset_.frames.front().scan.kspace;
    if (dataset_.cartesian && coils_first_.shape.front() == 1) {
      throw InvalidArgument(
          files.kspace.string() +
          ": holds one coil; expected several. Without -t, an array of two axes is one coil");
    }
    if (dataset_.stack.empty()) return;
    for (Index index = 0; const io::Frame& frame : dataset_.frames)
      io::store_frame(frame.scan.kspace, index++, dataset_.stack, stacked_, execution);
    coils_first_ = rotated(std::as_const(stacked_).view(), std::ssize(dataset_.stack));
  }

  [[nodiscard]] const io::Dataset& dataset() const { return dataset_; }
  /// (coil, *stack, *samples)
  [[nodiscard]] const View<const Complex64>& coils_first() const { return coils_first_; }

  void write_mixed(const CoilsSettings& settings, const Array<Complex64>& matrix,
                   const Execution& execution) const {
    const Array<Complex64> mixed = mri::mix_coils(matrix, coils_first_, execution);
    io::Layout layout = dataset_.layout;
    layout.content = dataset_.frames.front().scan.trajectory ? io::Content::kspace : io::Content::cartesian;
    std::vector<io::Output> outputs;
    outputs.reserve(settings.outputs.size() + settings.matrices.size());
    for (const io::Path& path : settings.outputs) outputs.push_back({path, rotated(mixed.view(), 1), layout});
    for (const io::Path& path : settings.matrices) outputs.push_back({path, matrix.view()});
    write_outputs(outputs, execution);
  }

 private:
  /// With axis `first` at the front of those of the coils and the stack.
  [[nodiscard]] View<const Complex64> rotated(const View<const Complex64>& view, Index first) const {
    std::vector<int> axes(view.rank());
    std::ranges::iota(axes, 0);
    std::rotate(axes.begin(), axes.begin() + first, axes.begin() + std::ssize(dataset_.stack) + 1);
    return view.with_axes(axes);
  }

  io::Dataset dataset_;
  Array<Complex64> stacked_;
  View<const Complex64> coils_first_;
};

void check_files(const CoilsSettings& settings) {
  std::vector<io::Path> outputs = settings.outputs;
  outputs.insert(outputs.end(), settings.matrices.begin(), settings.matrices.end());
  io::check_outputs(outputs, inputs_of(settings.files));
}

int whiten(const CoilsSettings& settings) {
  Console console(settings.run);
  check_files(settings);
  const RawData data(settings.files, console.execution());
  const mri::Scan& scan = data.dataset().frames.front().scan;
  const std::optional<View<const Complex64>>& noise = scan.noise;
  if (!noise) {
    throw InvalidArgument(settings.files.kspace.string() +
                          ": holds no noise scan, or too short a one for its coils; give one with --noise");
  }
  const double ratio = settings.dwell_ratio.value_or(scan.noise_variance_ratio);
  data.write_mixed(settings, mri::whitening_matrix(*noise, ratio, console.execution()), console.execution());
  console.summarise({{"coils", std::to_string(noise->shape.front())},
                     {"noise samples", std::to_string(noise->size() / noise->shape.front())}},
                    data.dataset().notes);
  return exit_success;
}

int compress(const CoilsSettings& settings) {
  Console console(settings.run);
  check_files(settings);
  const RawData data(settings.files, console.execution());
  const auto [matrix, shares] =
      mri::compression_matrix(data.coils_first(), settings.compression, console.execution());
  data.write_mixed(settings, matrix, console.execution());
  const Index kept = matrix.shape().front();
  console.summarise(
      {{"coils", fmt::format("{} of {}", kept, shares.size())},
       {"energy", fmt::format("{:.2f}%", 100 * std::accumulate(shares.begin(), shares.begin() + kept, 0.0))}},
      data.dataset().notes);
  return exit_success;
}

}  // namespace

Command whiten_command() {
  const auto settings = std::make_shared<CoilsSettings>();
  const Options own{{"--noise", "FILE", "Noise samples, or a scan with noise records [those in KSPACE]",
                     [=](const std::string& name) { settings->files.noise = name; }},
                    {"--dwell-ratio", "R", "Its dwell time over that of the data [from the header, or 1]",
                     set_positive(settings->dwell_ratio)}};
  return {.name = "whiten",
          .summary = "Mix coils so that their noise is uncorrelated, with variance 1",
          .examples = "  lanewise whiten kspace.cfl --noise noise.cfl -o white.cfl",
          .options = join({shared_options(*settings), own, run_options(settings->run)}),
          .run = [=] { return whiten(*settings); }};
}

Command compress_command() {
  const auto settings = std::make_shared<CoilsSettings>();
  mri::CompressionOptions& compression = settings->compression;
  const Options own{
      {"--coils", "N", "Virtual coils to keep [the fewest that hold the energy]",
       set_number(compression.coils, Index{1})},
      {"--energy", "E", fmt::format("Share to keep of the energy above the noise [{}]", compression.energy),
       set_number(compression.energy, 0.0)}};
  return {.name = "compress",
          .summary = "Replace coils by their strongest principal components",
          .examples =
              "  lanewise compress kspace.cfl -o fewer.cfl\n"
              "  lanewise compress kspace.npy --coils 8 -o fewer.npy --save-matrix matrix.npy",
          .options = join({shared_options(*settings), own, run_options(settings->run)}),
          .run = [=] { return compress(*settings); }};
}

}  // namespace lanewise::cli
