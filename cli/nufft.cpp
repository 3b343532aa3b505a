#include <algorithm>
#include <array>

#include "command.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/transform_files.hpp"

namespace lanewise::cli {
namespace {

struct NufftSettings {
  io::TransformRequest request;
  std::optional<double> tolerance;
  std::vector<io::Path> outputs;
  RunSettings run;
};

io::Operation parse_operation(const std::string& name) {
  constexpr std::array<std::string_view, 4> names{"forward", "adjoint", "normal", "density"};
  const auto* found = std::ranges::find(names, name);
  if (found == names.end())
    throw InvalidArgument(fmt::format("found '{}'; expected forward, adjoint, normal or density", name));
  return static_cast<io::Operation>(found - names.begin());
}

Options options_for(NufftSettings& settings) {
  io::TransformRequest& request = settings.request;
  const Options files{
      {"OPERATION", "NAME", "forward, adjoint, normal, or density for the compensating weights",
       [&](const std::string& name) { request.operation = parse_operation(name); }, Count::required},
      {"INPUT", "FILE", "Images, or k-space for the adjoint: .cfl or .npy",
       [&](const std::string& name) { request.input = name; }},
      {"-t,--trajectory", "FILE", "Sample positions",
       [&](const std::string& name) { request.trajectory = name; }, Count::required},
      {"-o,--output", "FILE", "Write the result; may be repeated", add_output(settings.outputs),
       Count::at_least_one},
      {"--size", "N[xN[xN]]", "Image size [from the images or the trajectory]", set_size(request.shape)},
  };
  const Options accuracy{
      {"--tol", "T", fmt::format("Relative error to stay within [{}]", request.tolerance),
       set_positive(settings.tolerance)},
      {"--exact", "", "The exact sum, with no gridding", set_flag(request.exact)},
      precision_option(request.double_precision),
  };
  return join(
      {files, unit_options(request.units, request.field_of_view), accuracy, run_options(settings.run)});
}

void check(const NufftSettings& settings) {
  const io::TransformRequest& request = settings.request;
  const bool weighs = request.operation == io::Operation::density;
  if (weighs && (!request.input.empty() || request.exact))
    throw InvalidArgument("density depends on the trajectory alone, and takes no INPUT and no --exact");
  if (!weighs && request.input.empty()) throw InvalidArgument("INPUT is required");
  if (request.exact && settings.tolerance)
    throw InvalidArgument("--exact approximates nothing, and takes no --tol");
}

int run(const NufftSettings& settings) {
  Console console(settings.run);
  io::TransformRequest request = settings.request;
  request.tolerance = settings.tolerance.value_or(request.tolerance);
  std::vector inputs{request.trajectory};
  if (!request.input.empty()) inputs.push_back(request.input);
  io::check_outputs(settings.outputs, inputs);

  const io::Transformed result = io::transform(request, console.execution());
  std::vector<io::Output> outputs;
  outputs.reserve(settings.outputs.size());
  for (const io::Path& path : settings.outputs) outputs.push_back(result.output(path));
  write_outputs(outputs, console.execution());
  console.summarise({{"device", describe_device(result.device, settings.run.execution)},
                     {"image", to_string(result.image_shape)},
                     {"samples", to_string(result.sample_shape)},
                     {"batch", std::to_string(element_count(result.batch))},
                     {"precision", result.double_precision ? "double" : "single"},
                     {"tolerance", request.exact ? "exact" : fmt::format("{}", request.tolerance)}});
  return exit_success;
}

}  // namespace

Command nufft_command() {
  const auto settings = std::make_shared<NufftSettings>();
  return {.name = "nufft",
          .summary = "Non-uniform Fourier transforms, fast or exact",
          .examples =
              "  lanewise nufft forward image.npy -t traj.npy -o kspace.npy --tol 1e-6\n"
              "  lanewise nufft adjoint kspace.cfl -t traj.cfl --size 256 --exact -o image.cfl\n"
              "  lanewise nufft density -t traj.npy --traj-units pixel --size 256 -o weights.npy",
          .options = options_for(*settings),
          .check = [=] { check(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli
