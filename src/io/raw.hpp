#pragma once

#include <map>

#include "io/cfl.hpp"
#include "io/raw_scan.hpp"

namespace lanewise::io::raw {

/// Each reads the headers, and leaves the file open for the samples.
Contents read_hdf5(const ScanFiles& files);
Contents read_twix(const ScanFiles& files, const Execution& execution);

inline Contents read_contents(const ScanFiles& files, const Execution& execution = {}) {
  return input_format(files.kspace) == Format::twix ? read_twix(files, execution) : read_hdf5(files);
}

/// The name and the .cfl dimension of each part of a `FrameKey`.
constexpr std::array<std::pair<std::string_view, int>, 5> frame_counters{
    {{"slice", dimension::slice},
     {"phase", dimension::phase},
     {"repetition", dimension::repetition},
     {"set", dimension::set},
     {"contrast", dimension::contrast}}};

/// The records, sorted by what they are for.
struct Routing {
  std::map<FrameKey, Records> imaging;
  /// Includes those lines that serve the image too.
  std::map<FrameKey, Records> calibration;
  Records noise;
  /// How many there are of each other kind.
  std::map<std::string_view, Index> left_out;

  /// The values that one of `frame_counters` takes, ascending.
  [[nodiscard]] std::vector<std::uint16_t> values_of(int counter) const;
  /// "2 dummy, 1 navigator"
  [[nodiscard]] std::string left_out_summary() const;
};

Routing route(const Contents& contents);
/// Refuses by name what would be reconstructed wrongly, and leaves out the calibration that cannot be used.
/// Returns the images' encoding.
const Encoding& check_scan(const Contents& contents, Routing& routing);

/// (coil, sample), or empty with a note if the records cannot whiten this many coils.
Array<Complex64> gather_noise(const Contents& contents, Records records, Index coils,
                              std::vector<std::string>& notes);

/// The voxels on which the image is solved, and those of them that are kept.
struct Grid {
  Shape shape;
  Shape crop;
  /// Of the encoded space, in metres; empty if unknown.
  std::vector<double> field_of_view;
  std::optional<Vector3> voxel_size;
};

Grid choose_grid(const Encoding& encoding, int rank, const ScanFiles& files);

/// Orders `slices`, each given by one of its records, as they lie in space, if that spaces them evenly.
/// Returns where their stack lies.
Geometry place_slices(Records& slices, const Grid& grid, bool mirrored, std::vector<std::string>& notes);

/// Throws unless the records lie within a grid of this shape.
void check_fit(const Contents& contents, const Records& records, const Shape& shape);
/// (coil, *shape), with repeated samples averaged.
Array<Complex64> fill_cartesian(const Contents& contents, const Records& records, const Shape& shape,
                                const Execution& execution);
/// The calibration lines for a frame, with the imaging lines that fill their gaps. Empty if the frame's own
/// k-space holds them all.
Records calibration_lines(const Routing& routing, const FrameKey& frame);
/// The lines near the centre of k-space from all of a slice's frames in time, if they fill gaps that the
/// frames leave in turn. Otherwise empty.
Records interleaved_lines(const Routing& routing, const Encoding& encoding, std::uint16_t slice);

/// How the stored trajectory becomes cycles per field of view.
struct TrajectoryRule {
  int rank = 2;
  /// A stack of 2D readouts: kz is the partition's number less this.
  std::optional<Index> centre_partition{};
  Vector3 scale{1, 1, 1};
};

TrajectoryRule trajectory_rule(const Contents& contents, const Routing& routing, const ScanFiles& files,
                               std::vector<std::string>& notes);

struct Readouts {
  /// (coil, readout, sample), or (coil, sample) if the readouts differ in length.
  Array<Complex64> kspace;
  /// Empty without a rule.
  Array<float> trajectory;
  /// How many records were averaged into each readout.
  double averages = 1;
};

/// Averages the readouts that repeat one another.
Readouts gather_readouts(const Contents& contents, const Records& records,
                         const std::optional<TrajectoryRule>& rule, const Execution& execution);

/// Without what the other files that `files` names hold.
Dataset read_dataset(const ScanFiles& files, const Execution& execution);
Dataset read_fastmri(const std::shared_ptr<const Contents>& contents, const ScanFiles& files);

}  // namespace lanewise::io::raw
