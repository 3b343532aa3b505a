#include "recon_options.hpp"

#include <algorithm>
#include <cctype>

#include "lanewise/report.hpp"

namespace lanewise::cli {
namespace {

Setter set_path(std::optional<io::Path>& target) {
  return [&target](const std::string& name) { target = name; };
}

/// Whether `name` is the first of two choices.
bool is_first(const std::string& name, std::string_view first, std::string_view second) {
  if (name != first && name != second)
    throw InvalidArgument(fmt::format("found '{}'; expected {} or {}", name, first, second));
  return name == first;
}

/// "500M", "2.5GB" or "1GiB", in powers of 1024 only with the i.
Index parse_bytes(const std::string& text) {
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  std::string unit;
  for (const unsigned char letter : text.substr(end)) unit += static_cast<char>(std::toupper(letter));
  std::erase(unit, ' ');
  if (unit.ends_with('B')) unit.pop_back();
  const double base = unit.size() == 2 && unit.back() == 'I' ? 1024 : 1000;
  if (base == 1024) unit.pop_back();
  constexpr std::array<std::string_view, 5> prefixes{"", "K", "M", "G", "T"};
  const auto power = std::ranges::find(prefixes, unit) - prefixes.begin();
  const double bytes = end > 0 && power < std::ssize(prefixes)
                           ? parse_number(text.substr(0, end), 0.0) * std::pow(base, power)
                           : 0;
  if (bytes < 1 || bytes > 1e18)
    throw InvalidArgument(fmt::format("found '{}'; expected a size, such as 500M or 8G", text));
  return static_cast<Index>(bytes);
}

Options output_options(ReconSettings& settings) {
  return {
      {"-o,--output", "FILE",
       "Write the image: .cfl, .npy, .nii, .nii.gz, .png, or DICOM\nas .dcm or FOLDER/; may be repeated",
       add_output(settings.outputs), Count::at_least_one},
      {"--report", "HTML", "Write a page with images, maps, trajectory, convergence and timings",
       [&](const std::string& name) {
         io::check_report_name(name);
         settings.report = name;
       }},
      {"--keep-patient", "", "Copy the patient's name, ID, birth date and sex to DICOM",
       set_flag(settings.files.keep_patient)},
      {"--save-maps", "FILE", "Write the estimated coil maps", add_output(settings.saved_maps), Count::any},
      {"--save-components", "FILE", "Write the image of each coefficient of a basis, or set of maps",
       add_output(settings.saved_components), Count::any},
      {"--reference", "FILE", "Print the error of the magnitude against this image, after scaling",
       set_path(settings.reference)},
  };
}

Options prior_options(ReconSettings& settings) {
  mri::ReconstructionOptions& solver = settings.solver;
  return {
      {"--reg", "KIND", "Prior: l2, wavelet, tv or anatomical [l2]",
       [&](const std::string& name) { solver.regulariser = mri::parse_regulariser(name); }},
      {"--lambda", "L|auto", "Its weight; auto fits the misfit to the noise [chosen from the noise]",
       [&](const std::string& text) {
         solver.auto_lambda = text == "auto";
         if (!solver.auto_lambda) solver.lambda = parse_number(text, 0.0);
       }},
      {"--anatomy", "FILE", "The image whose edges --reg anatomical keeps", set_path(settings.files.anatomy)},
      {"--edge-threshold", "T",
       fmt::format("A step of this share of its largest value is an edge [{}]", solver.edge_threshold),
       set_number(solver.edge_threshold, 0.0)},
      {"--time-reg", "KIND", "Prior along time: none, tv or wavelet [none]",
       [&](const std::string& name) { solver.time_regulariser = mri::parse_time_regulariser(name); }},
      {"--time-lambda", "L", "Its weight [chosen from the noise]", set_number(solver.time_lambda, 0.0)},
      {"--basis", "FILE", "A subspace in time, as (frame, coefficient)", set_path(settings.basis)},
  };
}

Options solving_options(mri::ReconstructionOptions& solver) {
  return {
      {"--method", "METHOD", "cg, or gridding for a quick look [cg]",
       [&](const std::string& name) {
         solver.method = is_first(name, "cg", "gridding") ? mri::Method::cg : mri::Method::gridding;
       }},
      {"--iterations", "N", "Run exactly N iterations; with --tol, at most N",
       set_number(solver.iterations, 1)},
      {"--tol", "T", "Stop at this relative residual, and exit 1 if it is not reached",
       set_positive(solver.tolerance)},
      {"--no-precondition", "", "Plain conjugate gradients", set_flag(solver.precondition, false)},
      {"--exact", "", "The exact sum in place of the NUFFT; slower", set_flag(solver.exact)},
      {"--max-memory", "SIZE", "Such as 8G; a larger job runs in batches [what is free]",
       [&](const std::string& text) { solver.max_memory = parse_bytes(text); }},
  };
}

Options physics_options(io::ScanFiles& files, mri::ReconstructionOptions& solver) {
  return {
      {"--noise", "FILE", "Noise samples by which to whiten the coils [the scan's own]",
       set_path(files.noise)},
      {"--no-whiten", "", "Leave the scan's own noise samples unused", set_flag(files.whiten, false)},
      {"--noise-level", "SIGMA", "The noise in each complex sample [measured or estimated]",
       set_number(files.noise_level, 0.0)},
      {"--virtual-coils", "N", "Compress to N coils; 0 keeps all [those with signal, of many]",
       set_number(solver.virtual_coils, Index{0})},
      {"--partial-fourier", "HOW", "pocs or zero-fill [pocs for twix and ISMRMRD]",
       [&](const std::string& name) { files.partial_fourier = is_first(name, "pocs", "zero-fill"); }},
      {"--correct-delays", "", "Estimate and correct a radial scan's gradient delays",
       set_flag(solver.correct_delays)},
      {"--field-map", "FILE", "Correct for this off-resonance, in hertz", set_path(files.field_map)},
      {"--no-smooth-field-map", "", "Take a noisy field map exactly as it is",
       set_flag(solver.smooth_field_map, false)},
      {"--dwell", "SECONDS", "Between samples, for --field-map [the header's]",
       set_positive(files.dwell_time)},
      {"--start-time", "SECONDS", "Of a readout's first sample [0]", set_number(files.start_time, -1.0)},
      {"--times", "FILE", "In place of those two, each sample's time in seconds", set_path(files.times)},
      {"--segments", "N", "Time segments for --field-map [as many as it needs]",
       set_number(solver.segments, 1)},
      {"--maps", "FILE", "Coil maps [estimated by ESPIRiT]", set_path(files.maps)},
  };
}

void refuse_if(bool contradiction, const char* message) {
  if (contradiction) throw InvalidArgument(message);
}

}  // namespace

Options recon_options(ReconSettings& settings) {
  return join({output_options(settings), scan_options(settings.files), prior_options(settings),
               solving_options(settings.solver), physics_options(settings.files, settings.solver),
               espirit_options(settings.solver.espirit), run_options(settings.run)});
}

void check_recon_options(const ReconSettings& settings) {
  const mri::ReconstructionOptions& solver = settings.solver;
  const io::ScanFiles& files = settings.files;
  const bool gridding = solver.method == mri::Method::gridding;
  const bool in_time = solver.time_regulariser != mri::TimeRegulariser::none;
  refuse_if(gridding && (solver.lambda || solver.auto_lambda || solver.iterations || solver.tolerance),
            "--method gridding does not iterate, and takes no --lambda, --iterations or --tol");
  refuse_if(gridding && (solver.regulariser != mri::Regulariser::l2 || in_time || settings.basis),
            "--method gridding takes no --reg, --time-reg or --basis");
  refuse_if(!settings.saved_maps.empty() && (gridding || files.maps),
            "--save-maps has nothing to save: --maps and --method gridding estimate none");
  refuse_if(!settings.saved_components.empty() && !settings.basis && solver.espirit.sets == 1 && !files.maps,
            "--save-components has nothing to save without --basis or --sets");
  refuse_if((solver.regulariser == mri::Regulariser::anatomical) != files.anatomy.has_value(),
            "--reg anatomical and its reference image, --anatomy FILE, go together");
  refuse_if(solver.time_lambda && !in_time, "--time-lambda needs --time-reg");
  refuse_if(in_time && settings.basis, "--basis takes the place of --time-reg; give one or the other");
  refuse_if(!files.field_map && (files.dwell_time || files.start_time || files.times || solver.segments),
            "--dwell, --start-time, --times and --segments need --field-map");
  refuse_if(!files.field_map && !solver.smooth_field_map, "--no-smooth-field-map needs --field-map");
  refuse_if(files.times && (files.dwell_time || files.start_time),
            "--times takes the place of --dwell and --start-time");
  refuse_if(files.noise && (!files.whiten || files.noise_level),
            "--noise goes with neither --no-whiten nor --noise-level");
}

}  // namespace lanewise::cli
