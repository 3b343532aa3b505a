#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/image_error.hpp"
#include "lanewise/report.hpp"
#include "lanewise/shared_recon.hpp"
#include "launch.hpp"
#include "recon_options.hpp"

namespace lanewise::cli {
namespace {

std::vector<io::Path> files_written(const ReconSettings& settings) {
  std::vector<io::Path> outputs = settings.outputs;
  outputs.insert(outputs.end(), settings.saved_maps.begin(), settings.saved_maps.end());
  outputs.insert(outputs.end(), settings.saved_components.begin(), settings.saved_components.end());
  if (settings.report) outputs.push_back(*settings.report);
  return outputs;
}

std::vector<io::Path> files_read(const ReconSettings& settings) {
  std::vector<io::Path> inputs = inputs_of(settings.files);
  if (settings.reference) inputs.push_back(*settings.reference);
  if (settings.basis) inputs.push_back(*settings.basis);
  return inputs;
}

/// Checks the files. A launched job keeps a journal, and a plain one goes on with any that it finds.
std::unique_ptr<io::Journal> prepare_files(const ReconSettings& settings) {
  const std::vector<io::Path> outputs = files_written(settings);
  io::check_outputs(outputs, files_read(settings));
  if (outputs.empty()) return nullptr;
  const io::Path path = io::Journal::beside(outputs.front());
  if (std::error_code ignored; !find_launch() && !std::filesystem::exists(path, ignored)) return nullptr;
  return std::make_unique<io::Journal>(path, job_description(), files_read(settings));
}

std::vector<io::Output> outputs_of(const io::DatasetReconstruction& result, const ReconSettings& settings) {
  if (!settings.saved_components.empty() && result.components.empty())
    throw InvalidArgument("--save-components has nothing to save without --basis or several sets of maps");
  std::vector<io::Output> outputs;
  const auto add = [&](const std::vector<io::Path>& paths, const Array<Complex64>& values,
                       const io::Layout& layout) {
    for (const io::Path& path : paths) outputs.push_back({path, values.view(), layout});
  };
  add(settings.outputs, result.image, result.layout);
  add(settings.saved_maps, result.maps, result.maps_layout);
  add(settings.saved_components, result.components, result.components_layout);
  return outputs;
}

/// What the settings that the image records leave out.
Table summary_of(const io::DatasetReconstruction& result, bool cartesian, const Execution& execution) {
  Table table{{"device", describe_device(result.device, execution)},
              {"data", fmt::format("{} coil{} x {} {}samples", result.coils, result.coils == 1 ? "" : "s",
                                   result.samples, cartesian ? "Cartesian " : "")},
              {"image", to_string(result.image.shape())}};
  if (result.coil_batches > 1) table.emplace_back("coil batches", std::to_string(result.coil_batches));
  return table;
}

void add_settings(const io::DatasetReconstruction& result, Table& table) {
  for (const auto& [name, value] : result.layout.settings) {
    if (name != "software" && name != "espirit") table.emplace_back(name, value);
  }
  if (!result.residuals.empty())
    table.emplace_back("residual", fmt::format("{:.2e}", result.residuals.back()));
}

int reconstruct(const ReconSettings& settings, io::Journal* journal) {
  Console console(settings.run);
  const Execution& execution = console.execution();
  mri::ReconstructionOptions solver = settings.solver;
  const Array<Complex64> basis = settings.basis ? io::read_array(*settings.basis) : Array<Complex64>();
  if (settings.basis) {
    solver.basis = basis.view().squeezed();
    if (solver.basis->rank() == 1) solver.basis = View<const Complex64>(basis.data(), {basis.size(), 1});
  }
  io::Dataset dataset = io::read_dataset(settings.files, execution);
  const bool keep_maps = !settings.saved_maps.empty();
  if (!ranks().leads()) {
    io::assist(ranks(), dataset, solver, settings.run.execution, keep_maps);
    return exit_success;
  }
  const io::DatasetReconstruction result =
      io::reconstruct(ranks(), journal, dataset, solver, execution, keep_maps);
  Table summary = summary_of(result, dataset.cartesian, execution);

  std::optional<double> error;
  if (settings.reference) {
    const auto reference = io::read_image(*settings.reference, result.image.shape(), result.layout);
    error = mri::magnitude_error(result.image, reference, execution);
  }
  std::vector<io::Document> documents;
  if (settings.report) documents.push_back(io::render(dataset, result, summary, *settings.report));
  const std::vector<std::string> notes = std::exchange(dataset, {}).notes;  // writing can use its memory
  io::write(outputs_of(result, settings), documents, DeferredInterrupts(execution).execution());
  add_ranks(summary);
  if (journal != nullptr) {
    journal->discard();
    if (journal->restored() > 0) summary.emplace_back("frames resumed", std::to_string(journal->restored()));
  }
  add_settings(result, summary);
  console.summarise(summary, notes);
  if (error) fmt::print("relative error {:.4g}\n", *error);
  if (result.converged) return exit_success;
  fmt::print(stderr, "lanewise: --tol {} was not reached in {} iterations; the last image was written\n",
             settings.solver.tolerance.value_or(0), result.residuals.size());
  return exit_bad_input;
}

int run(const ReconSettings& settings) {
  const std::unique_ptr<io::Journal> journal = ranks().leads() ? prepare_files(settings) : nullptr;
  try {
    return reconstruct(settings, journal.get());
  } catch (const InvalidArgument&) {
    // The same command would be refused again, and no other can use its frames.
    if (journal && journal->is_new()) journal->discard();
    throw;
  }
}

}  // namespace

Command recon_command() {
  const auto settings = std::make_shared<ReconSettings>();
  return {.name = "recon",
          .summary = "Reconstruct an image from raw k-space",
          .examples =
              "  lanewise recon scan.dat -o image.nii.gz\n"
              "  lanewise recon scan.h5 --reg wavelet -o series/ --report report.html\n"
              "  lanewise recon data.mat:dat -t data.mat:k --traj-units 1/m --fov 0.24 -o image.png\n"
              "  lanewise recon kspace.cfl -t traj.cfl -o image.png\n"
              "  lanewise recon kspace.npy -t traj.npy --traj-units pixel --size 256 -o image.npy\n"
              "  lanewise recon kspace.cfl -t traj.cfl --maps maps.cfl --lambda 0.001 --iterations 30 -o "
              "image.cfl",
          .options = recon_options(*settings),
          .check = [=] { check_recon_options(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
