#include <algorithm>
#include <chrono>

#include "core/require.hpp"
#include "io/frames.hpp"
#include "io/per_axis.hpp"
#include "io/raw.hpp"
#include "io/variables.hpp"

namespace lanewise::io {
namespace {

/// Each frame of a .cfl is one run of its bytes.
Dataset read_cfl_kspace(const ArrayFile& file, Content content) {
  Dataset dataset;
  dataset.layout.stack = stacked_dimensions(file.shape);
  for (const int dimension : dataset.layout.stack) dataset.stack.push_back(file.shape[dimension]);
  ArrayFile first = file;
  first.shape.resize(std::min<std::size_t>(file.shape.size(), dimension::coil + 1));
  if (content == Content::cartesian) dataset.layout.space = image_dimensions(first.shape);
  dataset.frames = {element_count(dataset.stack), [first, content](Index index, const Execution&) {
                      ArrayFile part = first;
                      part.offset += index * element_count(part.shape) * part.type.bytes;
                      Frame frame;
                      frame.scan.kspace = keep<Complex64>(frame, read_arranged(part, content));
                      return frame;
                    }};
  return dataset;
}

Dataset read_whole_kspace(const ArrayFile& file, Content content, Index frames) {
  Loaded<Complex64> whole = file.read_complex();
  Dataset dataset;
  if (frames > 1) {
    View<const Complex64>& view = whole.view;
    const bool last = file.format == Format::mat && view.rank() > 0 && view.shape.back() == frames;
    require<FileError>(view.rank() > 1 && (last || view.shape.front() == frames),
                       "{}: is {}; expected {} frames along its {} axis", file.path.string(), file.shape,
                       frames, file.format == Format::mat ? "last" : "first");
    if (last) view = with_last_axis_first(view);
    dataset.stack = {frames};
    dataset.layout.stack = {dimension::repetition};
  }
  dataset.frames = {frames, [whole, frames, content, format = file.format](Index index, const Execution&) {
                      Frame frame;
                      const View<const Complex64> all = keep(frame, whole);
                      frame.scan.kspace =
                          with_coils_first(frames > 1 ? subview(all, index) : all, format, content);
                      return frame;
                    }};
  require<FileError>(content == Content::kspace || dataset.frames.read(0).scan.kspace.rank() <= 4,
                     "{}: is {}; expected Cartesian k-space of shape (coil, *shape), with up to 3 image axes",
                     file.path.string(), file.shape);
  return dataset;
}

/// A trajectory that is stored beside the k-space belongs to it.
std::optional<Path> trajectory_beside(const Path& kspace) {
  const Path file = split_variable(kspace).file;
  const std::vector<Variable> found = named_as(Content::trajectory, list_variables(file));
  require<FileError>(found.size() <= 1, "{0}: holds {1}; choose the trajectory as -t {0}:NAME", file.string(),
                     listing(found));
  if (found.empty()) return std::nullopt;
  return with_variable(file, found.front().name);
}

/// Settles `files.trajectory`.
Dataset read_array_kspace(ScanFiles& files) {
  const ArrayFile file = ArrayFile::open(files.kspace, Content::kspace);
  const bool searches = has_variables(file.format) && !files.trajectory;
  if (searches) files.trajectory = trajectory_beside(files.kspace);
  const Content content = files.trajectory ? Content::kspace : Content::cartesian;
  Dataset dataset = file.format == Format::cfl ? read_cfl_kspace(file, content)
                                               : read_whole_kspace(file, content, files.frames);
  if (searches) {
    dataset.notes.push_back(files.trajectory
                                ? "the trajectory is the variable " + split_variable(*files.trajectory).name
                                : "no trajectory was given, so the k-space is taken to be Cartesian");
  }
  return dataset;
}

/// (coil, *samples)
Loaded<Complex64> read_noise(const Path& path, Index coils) {
  if (is_raw_scan(input_format(path))) {
    const raw::Contents contents = raw::read_contents({.kspace = path});
    std::vector<std::string> faults{"it has no noise records"};
    Array<Complex64> noise = raw::gather_noise(contents, route(contents).noise, coils, faults);
    require<FileError>(!noise.empty(), "{}: {}", path.string(), faults.back());
    return Loaded<Complex64>::own(std::move(noise));
  }
  const ArrayFile file = ArrayFile::open(path);
  Loaded<Complex64> noise = read_arranged(file, Content::kspace);
  View<const Complex64>& view = noise.view;
  if (view.rank() > 1 && view.shape.front() != coils && view.shape.back() == coils)
    view = with_last_axis_first(view);
  if (coils == 1) view = with_new_axis(view.squeezed(), 0);
  require<FileError>(view.rank() > 1 && view.shape.front() == coils,
                     "{}: is {}; expected noise samples of the k-space's {} coils", file.path.string(),
                     file.shape, coils);
  // The solver would pass over such samples, and leave the coils as they are.
  constexpr Index least_per_coil = 4;
  require<FileError>(view.size() / coils >= least_per_coil * coils,
                     "{}: has {} noise samples of each coil; expected at least {} to whiten {} coils",
                     file.path.string(), view.size() / coils, least_per_coil * coils, coils);
  const Array<Complex64> values = noise.row_major();
  require<FileError>(std::any_of(values.data(), values.data() + values.size(),
                                 [](Complex64 value) { return value != 0.0F; }),
                     "{}: is zero everywhere; expected noise samples", file.path.string());
  return noise;
}

Loaded<float> read_times(const Path& path) {
  const ArrayFile file = ArrayFile::open(path);
  std::optional<Loaded<float>> times = file.read_real();
  if (!times) fail<FileError>("{}: has imaginary parts; expected times in seconds", file.path.string());
  if (file.format == Format::cfl) times->view = times->view.squeezed().transposed();
  if (file.format == Format::mat) times->view = times->view.squeezed();
  return *times;
}

void add_timing_and_noise(const ScanFiles& files, Index coils, Dataset& dataset) {
  const Loaded<Complex64> noise = files.noise ? read_noise(*files.noise, coils) : Loaded<Complex64>{};
  const Loaded<float> times = files.times ? read_times(*files.times) : Loaded<float>{};
  amend(dataset, [=](Index, Frame& frame) {
    mri::Scan& scan = frame.scan;
    if (noise.memory) scan.noise = keep(frame, noise);
    if (times.memory) scan.times = keep(frame, times);
    scan.dwell_time = files.dwell_time.value_or(scan.dwell_time);
    scan.start_time = files.start_time.value_or(0);
    scan.noise_level = files.noise_level;
  });
}

/// The first frame. If it is the only one, the dataset holds it from now on.
Frame keep_if_single(Dataset& dataset, const Execution& execution) {
  Frame first = dataset.frames.read(0, execution);
  if (dataset.frames.size() == 1) dataset.frames = {1, [first](Index, const Execution&) { return first; }};
  return first;
}

void add_other_files(const ScanFiles& files, bool has_header, const Execution& execution, Dataset& dataset) {
  const bool sized = !has_header && (!files.shape.empty() || !files.field_of_view.empty());
  const bool looks =
      sized || files.trajectory || files.maps || files.field_map || files.anatomy || files.noise;
  Frame first = looks || dataset.frames.size() == 1 ? keep_if_single(dataset, execution) : Frame{};
  if (files.trajectory) add_trajectory(files, first, dataset);
  if (sized) {
    const int rank = rank_of(first.scan);
    first.scan.shape = per_axis(files.shape, rank, "size");
    amend(dataset, [shape = first.scan.shape, extent = per_axis(files.field_of_view, rank, "field of view")](
                       Index, Frame& frame) {
      frame.scan.shape = shape;
      frame.scan.field_of_view = extent;
    });
  }
  if (files.maps) add_maps(*files.maps, first.scan, dataset);
  if (files.field_map) add_field_map(*files.field_map, first.scan, dataset);
  if (files.anatomy) add_anatomy(*files.anatomy, first.scan, dataset);
  add_timing_and_noise(files, files.noise ? coils_of(first.scan) : 0, dataset);
}

}  // namespace

int rank_of(const mri::Scan& scan) {
  if (!scan.trajectory) return scan.kspace.rank() - 1;
  return is_planar(*scan.trajectory) ? 2 : 3;
}

Index coils_of(const mri::Scan& scan) {
  if (!scan.trajectory) return scan.kspace.shape[0];
  return scan.kspace.size() / (scan.trajectory->size() / scan.trajectory->shape.back());
}

Dataset read_dataset(const ScanFiles& files, const Execution& execution) {
  const auto start = std::chrono::steady_clock::now();

  const Format format = input_format(files.kspace);
  const bool has_header = is_raw_scan(format);
  require(files.frames >= 1, "frames is {}; expected 1 or more", files.frames);
  require(files.frames == 1 || (!has_header && format != Format::cfl),
          "{}: says itself how many frames it has", files.kspace.string());
  require(!files.measurement || format == Format::twix,
          "{}: only a twix file has measurements to choose from", files.kspace.string());
  ScanFiles settled = files;
  Dataset dataset = has_header ? raw::read_dataset(files, execution) : read_array_kspace(settled);
  add_other_files(settled, has_header, execution, dataset);
  dataset.partial_fourier = dataset.cartesian && files.partial_fourier.value_or(dataset.partial_fourier);
  dataset.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return dataset;
}

}  // namespace lanewise::io
