#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/image_error.hpp"

namespace lanewise::cli {
namespace {

struct Settings {
  io::ScanFiles files;
  std::vector<io::Path> outputs;
  std::vector<io::Path> saved_maps;
  std::optional<io::Path> reference;
  mri::ReconstructionOptions solver;
  RunSettings run;
};

mri::Method parse_method(const std::string& name) {
  if (name == "cg") return mri::Method::cg;
  if (name == "gridding") return mri::Method::gridding;
  throw InvalidArgument(fmt::format("found '{}'; expected cg or gridding", name));
}

void check_regulariser(const std::string& name) {
  if (name != "l2") throw InvalidArgument(fmt::format("found '{}'; expected l2", name));
}

Options options_for(Settings& settings) {
  mri::ReconstructionOptions& solver = settings.solver;
  const Options files{
      {"-o,--output", "FILE", "Write the image: .cfl, .npy, .nii, .nii.gz or .png; may be repeated",
       add_output(settings.outputs), Count::at_least_one},
      {"--maps", "FILE", "Coil maps [estimated by ESPIRiT]",
       [&](const std::string& name) { settings.files.maps = name; }},
      {"--save-maps", "FILE", "Write the estimated coil maps", add_output(settings.saved_maps), Count::any},
      {"--reference", "FILE", "Print the error of the magnitude against this image, after scaling",
       [&](const std::string& name) { settings.reference = name; }},
  };
  const Options solving{
      {"--method", "METHOD", "cg, or gridding for a quick look [cg]",
       [&](const std::string& name) { solver.method = parse_method(name); }},
      {"--reg", "KIND", "Regulariser [l2]", check_regulariser},
      {"--lambda", "L|auto", "Weight of the regulariser [auto]",
       [&](const std::string& text) {
         if (text != "auto") solver.lambda = parse_number(text, 0.0);
       }},
      {"--iterations", "N", "Run exactly N iterations; with --tol, at most N",
       set_number(solver.iterations, 1)},
      {"--tol", "T", "Stop at this relative residual, and exit 1 if it is not reached",
       set_positive(solver.tolerance)},
      {"--no-precondition", "", "Plain conjugate gradients", set_flag(solver.precondition, false)},
      {"--exact", "", "The exact sum in place of the NUFFT; slower", set_flag(solver.exact)},
  };
  return join({files, scan_options(settings.files), solving, espirit_options(solver.espirit),
               run_options(settings.run)});
}

void check(const Settings& settings) {
  const mri::ReconstructionOptions& solver = settings.solver;
  const bool gridding = solver.method == mri::Method::gridding;
  if (gridding && (solver.lambda || solver.iterations || solver.tolerance)) {
    throw InvalidArgument("--method gridding does not iterate, and takes no --lambda, --iterations or --tol");
  }
  if (!settings.saved_maps.empty() && (gridding || settings.files.maps)) {
    throw InvalidArgument("--save-maps has nothing to save: --maps and --method gridding estimate none");
  }
}

void check_files(const Settings& settings) {
  std::vector<io::Path> outputs = settings.outputs;
  outputs.insert(outputs.end(), settings.saved_maps.begin(), settings.saved_maps.end());
  std::vector<io::Path> inputs = inputs_of(settings.files);
  if (settings.reference) inputs.push_back(*settings.reference);
  io::check_outputs(outputs, inputs);
}

std::vector<io::Output> outputs_of(const io::DatasetReconstruction& result, const Settings& settings) {
  std::vector<io::Output> outputs;
  outputs.reserve(settings.outputs.size() + settings.saved_maps.size());
  for (const io::Path& path : settings.outputs) outputs.push_back({path, result.image.view(), result.layout});
  io::Layout of_maps = result.layout;
  of_maps.content = io::Content::maps;
  for (const io::Path& path : settings.saved_maps) outputs.push_back({path, result.maps.view(), of_maps});
  return outputs;
}

Table summary_of(const io::DatasetReconstruction& result, bool cartesian, const Settings& settings) {
  Table table{{"device", describe_device(result.device, settings.run.execution)},
              {"data", fmt::format("{} coil{} x {} {}samples", result.coils, result.coils == 1 ? "" : "s",
                                   result.samples, cartesian ? "Cartesian " : "")},
              {"image", to_string(result.image.shape())}};
  if (settings.solver.method == mri::Method::gridding) {
    table.emplace_back("method", "gridding");
    return table;
  }
  table.emplace_back("maps", settings.files.maps ? settings.files.maps->string() : "estimated");
  table.emplace_back("lambda", fmt::format("{:.4g}", result.lambda));
  table.emplace_back("iterations", std::to_string(result.residuals.size()));
  table.emplace_back("residual",
                     fmt::format("{:.2e}", result.residuals.empty() ? 0 : result.residuals.back()));
  return table;
}

int run(const Settings& settings) {
  Console console(settings.run);
  const Execution& execution = console.execution();
  check_files(settings);
  io::Dataset dataset = io::read_dataset(settings.files);
  const io::DatasetReconstruction result =
      io::reconstruct(dataset, settings.solver, execution, !settings.saved_maps.empty());
  const bool cartesian = !dataset.frames.front().scan.trajectory;
  const std::vector<std::string> notes = std::exchange(dataset, {}).notes;  // writing can use its memory

  std::optional<double> error;
  if (settings.reference) {
    const auto reference = io::read_image(*settings.reference, result.image.shape(), result.layout);
    error = mri::magnitude_error(result.image, reference, execution);
  }
  write_outputs(outputs_of(result, settings), execution);
  console.summarise(summary_of(result, cartesian, settings), notes);
  if (error) fmt::print("relative error {:.4g}\n", *error);
  if (result.converged) return exit_success;
  fmt::print(stderr, "lanewise: --tol {} was not reached in {} iterations; the last image was written\n",
             settings.solver.tolerance.value_or(0), result.residuals.size());
  return exit_bad_input;
}

}  // namespace

Command recon_command() {
  const auto settings = std::make_shared<Settings>();
  return {.name = "recon",
          .summary = "Reconstruct an image from raw k-space",
          .examples =
              "  lanewise recon scan.h5 -o image.nii.gz -o image.png\n"
              "  lanewise recon kspace.cfl -t traj.cfl -o image.png\n"
              "  lanewise recon kspace.npy -t traj.npy --traj-units pixel --size 256 -o image.npy\n"
              "  lanewise recon kspace.cfl -t traj.cfl --maps maps.cfl --lambda 0.001 --iterations 30 -o "
              "image.cfl",
          .options = options_for(*settings),
          .check = [=] { check(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
