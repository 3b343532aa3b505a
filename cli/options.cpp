#include "options.hpp"

#include "lanewise/ranks.hpp"

namespace lanewise::cli {
namespace {

double parse_positive(std::string_view text) {
  const double value = parse_number(text, 0.0);
  if (value == 0) throw InvalidArgument("found 0; expected a number above it");
  return value;
}

/// Up to three values.
template <class Parse>
auto parse_per_axis(std::string_view text, const Parse& parse) {
  auto values = parse_list(text, parse);
  if (values.size() > 3) throw InvalidArgument(fmt::format("found '{}'; expected at most three axes", text));
  return values;
}

}  // namespace

Setter set_positive(std::optional<double>& target) {
  return [&target](const std::string& text) { target = parse_positive(text); };
}

Setter set_flag(bool& target, bool value) {
  return [&target, value](const std::string&) { target = value; };
}

Setter set_size(Shape& target) {
  return [&target](const std::string& text) {
    target = parse_per_axis(text, [](std::string_view length) { return parse_number(length, Index{1}); });
  };
}

Setter add_output(std::vector<io::Path>& target) {
  return [&target](const std::string& name) {
    io::check_output_name(name);
    target.emplace_back(name);
  };
}

Option axes_option(std::vector<int>& axes) {
  constexpr int most_axes = 64;
  return {"--axes", "A[,A...]", "From 0, or from -1 for the last [all]", set_list(axes, -most_axes)};
}

Option decimal_option(std::optional<char>& mark) {
  return {"--decimal", "MARK", "A table's decimal mark: point or comma [told from its numbers]",
          [&](const std::string& name) {
            if (name != "point" && name != "comma")
              throw InvalidArgument(fmt::format("found '{}'; expected point or comma", name));
            mark = name == "point" ? '.' : ',';
          }};
}

Option precision_option(std::optional<bool>& is_double) {
  return {"--precision", "single|double", "Of the arithmetic and the result [that of the input]",
          [&](const std::string& name) {
            if (name != "single" && name != "double")
              throw InvalidArgument(fmt::format("found '{}'; expected single or double", name));
            is_double = name == "double";
          }};
}

Options unit_options(std::optional<TrajectoryUnits>& units, std::vector<double>& field_of_view) {
  return {
      {"--traj-units", "UNITS", "fov (+-N/2), pixel (+-0.5), radians (+-pi) or 1/m [fov]",
       [&](const std::string& name) { units = parse_trajectory_units(name); }},
      {"--fov", "METRES", "Field of view, one for all axes or as AxBxC; 1/m needs it",
       [&](const std::string& text) { field_of_view = parse_per_axis(text, parse_positive); }},
  };
}

Options scan_options(io::ScanFiles& files) {
  const Options own{
      {"KSPACE", "FILE",
       "Raw data: Siemens .dat, ISMRMRD or fastMRI .h5, .cfl, .npy,\nor .npz and .mat, whose variables are "
       "named as FILE:NAME",
       [&](const std::string& name) { files.kspace = name; }, Count::required},
      {"-t,--trajectory", "FILE", "Sample positions; without them an array is Cartesian",
       [&](const std::string& name) { files.trajectory = name; }},
      {"--size", "N[xN[xN]]", "Image size [from the header, the maps or the trajectory]",
       set_size(files.shape)},
      {"--measurement", "N", "Of a twix file's measurements, from 1 [the last]",
       set_number(files.measurement, 1)},
      {"--frames", "N", "The first axis of a NumPy array, or the last of a .mat, is N frames",
       set_number(files.frames, Index{1})},
  };
  return join({own, unit_options(files.units, files.field_of_view)});
}

Options espirit_options(mri::EspiritOptions& espirit) {
  return {
      {"--calibration-size", "N",
       fmt::format("ESPIRiT: width of the centre read [{}]", espirit.calibration_size),
       set_number(espirit.calibration_size, 1)},
      {"--kernel-size", "N", "ESPIRiT: kernel width [6 in 2D, 5 in 3D]", set_number(espirit.kernel_size, 1)},
      {"--threshold", "T",
       fmt::format("ESPIRiT: share of the energy taken for noise [{}]", espirit.threshold),
       set_number(espirit.threshold, 0.0)},
      {"--crop", "E", fmt::format("ESPIRiT: maps are zero below this eigenvalue [{}]", espirit.crop),
       set_number(espirit.crop, 0.0)},
      {"--sets", "N", "ESPIRiT: sets of maps; 2 if the object folds over [1]", set_number(espirit.sets, 1)},
  };
}

Options run_options(RunSettings& settings) {
  return {
      {"--device", "DEVICE", "auto, cpu, cuda or cuda:N [auto]",
       [&](const std::string& name) {
         settings.execution.device = name == "cuda" ? own_gpu() : parse_device(name);
       }},
      {"--threads", "N", "CPU threads [OMP_NUM_THREADS, or every CPU]",
       [&](const std::string& text) {
         set_number(settings.execution.threads, 1)(text);
         set_default_threads(settings.execution.threads);
       }},
      {"-q,--quiet", "", "No progress and no summary", set_flag(settings.quiet)},
  };
}

Options join(const std::vector<Options>& groups) {
  Options all;
  for (const Options& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

std::vector<io::Path> inputs_of(const io::ScanFiles& files) {
  std::vector<io::Path> inputs{files.kspace};
  for (const auto& file :
       {files.trajectory, files.maps, files.noise, files.field_map, files.anatomy, files.times}) {
    if (file) inputs.push_back(*file);
  }
  return inputs;
}

}  // namespace lanewise::cli
