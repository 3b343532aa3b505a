#include <algorithm>

#include "core/require.hpp"
#include "io/arranged.hpp"
#include "io/ismrmrd.hpp"
#include "io/per_axis.hpp"

namespace lanewise::io {
namespace {

/// Each frame's part of an array. One that lacks a dimension of the stack serves every frame along it.
template <class T>
std::vector<View<const T>> split_frames(const Arranged<T>& array, const Dataset& dataset, const Path& path) {
  const std::vector<int>& dimensions = dataset.layout.stack;
  for (int axis = 0; const int dimension : array.layout.stack) {
    const auto at = std::ranges::find(dimensions, dimension) - dimensions.begin();
    const Index expected = at < std::ssize(dimensions) ? dataset.stack[at] : 1;
    const Index found = array.view.shape[axis++];
    require<FileError>(
        found == expected, "{}: dimension {} has length {}; expected {}, as in the k-space{}", path.string(),
        dimension, found, expected,
        dimension == dimension::map_set ? ". Only one set of maps is supported (bart ecalib -m1)" : "");
  }
  std::vector<View<const T>> frames{array.view};
  for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
    const bool varies = std::ranges::count(array.layout.stack, dimensions[axis]) > 0;
    std::vector<View<const T>> parts;
    for (const View<const T>& frame : frames) {
      for (Index index = 0; index < dataset.stack[axis]; ++index) {
        parts.push_back(varies ? subview(frame, index) : frame);
      }
    }
    frames = std::move(parts);
  }
  return frames;
}

Dataset read_array_kspace(const ScanFiles& files) {
  const ArrayFile file = ArrayFile::open(files.kspace);
  const auto kspace = read_arranged(file, files.trajectory ? Content::kspace : Content::cartesian);
  require<FileError>(files.trajectory || kspace.view.rank() - std::ssize(kspace.layout.stack) <= 4,
                     "{}: is {}; expected Cartesian k-space of shape (coil, *shape), with up to 3 image axes",
                     file.path.string(), file.shape);
  Dataset dataset;
  dataset.stack = kspace.stack();
  dataset.layout = {.stack = kspace.layout.stack, .space = kspace.layout.space};
  dataset.memory.push_back(kspace.memory);
  for (const View<const Complex64>& frame : split_frames(kspace, dataset, file.path)) {
    dataset.frames.push_back({.scan = {.kspace = frame}});
  }
  return dataset;
}

Index sample_count(const View<const float>& trajectory) {
  return trajectory.size() / trajectory.shape.back();
}

void add_trajectory(const Path& path, const ScanFiles& files, Dataset& dataset) {
  const ArrayFile file = ArrayFile::open(path);
  const Arranged<float> trajectory = read_arranged_trajectory(file);
  const std::vector<View<const float>> frames = split_frames(trajectory, dataset, file.path);
  dataset.memory.push_back(trajectory.memory);

  const Format kspace_format = input_format(files.kspace);
  Shape samples = frames.front().squeezed().shape;
  samples.pop_back();
  const View<const Complex64>& kspace = dataset.frames.front().scan.kspace;
  // These formats name the coils' axis, so no other may be taken for it.
  require<FileError>(
      kspace_format == Format::npy || kspace.size() / kspace.shape.front() == element_count(samples),
      "{}: has {} samples ({}) for each of {} coils, but the trajectory {} has {} ({}){}",
      files.kspace.string(), kspace.size() / kspace.shape.front(),
      Shape(kspace.shape.rbegin(), kspace.shape.rend() - 1), kspace.shape.front(), file.path.string(),
      element_count(samples), Shape(samples.rbegin(), samples.rend()),
      kspace_format == Format::cfl ? "; a .cfl is 1 x samples x shots x coils" : "");
  require<FileError>(kspace.size() % element_count(samples) == 0,
                     "{}: is {}; expected (coil, *samples) with the {} samples of the trajectory {}",
                     files.kspace.string(), kspace.shape, samples, path.string());
  std::ranges::sort(samples);
  const bool mixed = kspace_format != Format::ismrmrd && kspace_format != file.format;
  require<FileError>(
      !mixed || std::ranges::adjacent_find(samples) == samples.end(),
      "{} and {}: the samples, {}, pair up in more than one way between the two formats; bring "
      "both to one with 'lanewise convert --as'",
      files.kspace.string(), path.string(), samples);

  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    dataset.frames[frame].scan.trajectory = frames[frame];
    dataset.frames[frame].scan.units = files.units.value_or(TrajectoryUnits::fov);
  }
}

/// The number of image axes.
int rank_of(const mri::Scan& scan) {
  if (!scan.trajectory) return scan.kspace.rank() - 1;
  return is_planar(*scan.trajectory) ? 2 : 3;
}

/// In the middle of zeros: readout oversampling holds nothing that the image keeps.
Array<Complex64> pad_maps(const View<const Complex64>& maps, const Shape& shape) {
  Shape padded_shape = maps.shape;
  std::ranges::copy_backward(shape, padded_shape.end());
  Array<Complex64> padded(padded_shape);
  std::fill_n(padded.data(), padded.size(), Complex64{});
  copy_into(maps, central_part(padded.view(), Shape(maps.shape.end() - std::ssize(shape), maps.shape.end())));
  return padded;
}

void add_maps(const Path& path, Dataset& dataset) {
  const ArrayFile file = ArrayFile::open(path);
  Arranged<Complex64> maps = read_arranged(file, Content::maps);
  const mri::Scan& scan = dataset.frames.front().scan;
  const Index coils =
      scan.trajectory ? scan.kspace.size() / sample_count(*scan.trajectory) : scan.kspace.shape[0];
  if (file.format == Format::npy) {
    // Axes of length 1 are gone, that of a single coil among them.
    Shape leading = dataset.stack;
    if (coils > 1) leading.push_back(coils);
    maps.view = maps.view.squeezed();
    const bool stacked = maps.view.rank() >= std::ssize(leading) + 2 &&
                         std::equal(leading.begin(), leading.end(), maps.view.shape.begin());
    if (stacked) maps.layout.stack = dataset.layout.stack;
    if (coils == 1 || maps.view.rank() == 2)
      maps.view = with_new_axis(maps.view, std::ssize(maps.layout.stack));
  }
  const Index found = maps.view.shape.at(maps.layout.stack.size());
  require<FileError>(found == coils,
                     "{}: is {}, with {} coils; expected {}, as in the k-space, laid out as {}",
                     file.path.string(), file.shape, found, coils,
                     file.format == Format::cfl ? "[x, y, z, coil]" : "(coil, *shape)");

  const Shape shape(maps.view.shape.begin() + std::ssize(maps.layout.stack) + 1, maps.view.shape.end());
  const Shape uncropped = scan.trajectory ? scan.shape : subview(scan.kspace, 0).shape;
  // The solver would make a row-major copy of its own, while this one stayed in memory.
  static_cast<Loaded<Complex64>&>(maps) =
      Loaded<Complex64>::own(shape == dataset.crop ? pad_maps(maps.view, uncropped) : maps.row_major());
  dataset.memory.push_back(maps.memory);
  const std::vector<View<const Complex64>> frames = split_frames(maps, dataset, file.path);
  for (std::size_t frame = 0; frame < frames.size(); ++frame) dataset.frames[frame].maps = frames[frame];
}

}  // namespace

Dataset read_dataset(const ScanFiles& files) {
  const bool has_header = input_format(files.kspace) == Format::ismrmrd;
  Dataset dataset = has_header ? ismrmrd::read_dataset(files) : read_array_kspace(files);
  if (files.trajectory) add_trajectory(*files.trajectory, files, dataset);
  if (!has_header && (!files.shape.empty() || !files.field_of_view.empty())) {
    const int rank = rank_of(dataset.frames.front().scan);
    for (Frame& frame : dataset.frames) {
      frame.scan.shape = per_axis(files.shape, rank, "size");
      frame.scan.field_of_view = per_axis(files.field_of_view, rank, "field of view");
    }
  }
  if (files.maps) add_maps(*files.maps, dataset);
  return dataset;
}

}  // namespace lanewise::io
