#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/mri.hpp"

namespace lanewise::io {

using Path = std::filesystem::path;

/// What an array holds. In memory and in .npy its axes are SigPy's; a .cfl orders them as BART does.
enum class Content : std::uint8_t {
  image,       ///< (*shape), or any array whose axes are to stay as they are
  kspace,      ///< (coil, *samples); in .cfl [1, sample, shot, coil]
  cartesian,   ///< (coil, *shape); in .cfl [x, y, z, coil]
  trajectory,  ///< (*samples, d); in .cfl [3, sample, shot]
  maps,        ///< (coil, *shape); in .cfl [x, y, z, coil]
};

/// Reads "image", "kspace", "cartesian", "trajectory" or "maps".
Content parse_content(std::string_view name);

using Vector3 = std::array<double, 3>;

/// In the patient's frame, as in DICOM: x to the left, y to the back, z to the head.
struct Orientation {
  /// Of voxel ⌊N/2⌋, in millimetres.
  Vector3 centre{};
  /// A unit vector for each image axis.
  std::array<Vector3, 3> axes{};
};

struct Geometry {
  /// In millimetres.
  std::optional<Vector3> voxel_size{};
  std::optional<Orientation> orientation{};
};

/// What an array's axes mean.
struct Layout {
  Content content = Content::image;
  /// The .cfl dimension, past the coil's, of each leading axis along which frames are stacked; descending.
  std::vector<int> stack{};
  /// The .cfl dimension of each image axis; ascending. Empty: 0, 1, 2 and so on.
  std::vector<int> space{};
  Geometry geometry{};
};

/// A .cfl or .npy file. A .cfl loses its trailing axes of length 1, and `content` reorders the others.
/// `Real` is float or double, whatever the file holds.
template <class Real = float>
Array<std::complex<Real>> read_array(const Path& path, Content content = Content::image);
/// As `read_array` reads an image. Throws if an element has an imaginary part.
template <class Real = float>
Array<Real> read_real_array(const Path& path);
/// (*samples, d). A complex .npy is kx + i·ky.
template <class Real = float>
Array<Real> read_trajectory(const Path& path);
/// An image as `write` stores one of this shape and layout. Axes of length 1 may stand anywhere.
Array<Complex64> read_image(const Path& path, const Shape& shape, const Layout& layout = {});

/// Whether a .cfl or .npy file holds integers or floating-point numbers wider than float, which NumPy and
/// SciPy would compute with in double precision.
bool holds_double_precision(const Path& path);

using Values = std::variant<View<const Complex64>, View<const float>, View<const std::complex<double>>,
                            View<const double>>;

struct Output {
  /// Ends in .cfl, .npy, .csv, .nii, .nii.gz or .png. NIfTI and PNG hold magnitudes, and only .npy and .csv
  /// keep double precision.
  Path path;
  Values values;
  Layout layout{};
};

/// A file whose bytes are ready, such as a plot.
struct Document {
  Path path;
  std::string bytes;
};

/// Throws unless the name's extension is one that `write` knows.
void check_output_name(const Path& path);
/// Throws if an output cannot be written, is named twice, or would replace one of `inputs`, and if
/// one of those cannot be opened.
void check_outputs(const std::vector<Path>& outputs, const std::vector<Path>& inputs = {});
/// Writes every file or none. `execution.progress` can cancel it up to the moment that the files appear.
void write(const std::vector<Output>& outputs, const Execution& execution = {});
void write(const std::vector<Output>& outputs, const std::vector<Document>& documents,
           const Execution& execution);
/// Prints what a .csv output holds: a header, then each element's indices and value, with every digit.
void print_csv(const Values& values, std::FILE* stream, const Execution& execution = {});
/// Rewrites a .cfl, .npy or ISMRMRD file in the format of `to`.
void convert(const Path& from, const Path& to, Content content = Content::image,
             const Execution& execution = {});
/// Facts about a file, as (name, value). None is about the patient.
std::vector<std::pair<std::string, std::string>> describe(const Path& path);

/// Where a scan is stored, and what its files do not say.
struct ScanFiles {
  /// .cfl, .npy or ISMRMRD .h5.
  Path kspace;
  std::optional<Path> trajectory{};
  std::optional<Path> maps{};
  /// Unset: cycles per field of view, unless an ISMRMRD header settles it otherwise.
  std::optional<TrajectoryUnits> units{};
  /// In metres, one for all axes or one each.
  std::vector<double> field_of_view{};
  /// The image's size, one for all axes or one each.
  Shape shape{};
};

/// The data of one image: one slice, contrast, repetition, phase and set.
struct Frame {
  mri::Scan scan;
  std::optional<View<const Complex64>> maps{};
};

struct Dataset {
  /// Row-major over `stack`.
  std::vector<Frame> frames;
  /// Empty for a single frame.
  Shape stack;
  /// The central part of each image that is left without oversampling. Empty: all of it.
  Shape crop;
  Layout layout;
  /// What the reader decided or left out, for the user to see.
  std::vector<std::string> notes;
  /// Owns what the frames point to.
  std::vector<std::shared_ptr<const void>> memory;
};

Dataset read_dataset(const ScanFiles& files);

/// The image is (*stack, *crop) and the maps (*stack, coil, *shape), uncropped. λ and the residuals are those
/// of the frame that ended with the largest residual.
struct DatasetReconstruction : mri::Reconstruction {
  /// For writing the image. With `Content::maps` it serves the maps.
  Layout layout;
};

/// Reconstructs each frame, crops it and stacks the results. `options.maps` replaces the frames' own.
DatasetReconstruction reconstruct(const Dataset& dataset, const mri::ReconstructionOptions& options = {},
                                  const Execution& execution = {}, bool keep_maps = true);
/// Each frame's coil maps: (*stack, coil, *shape), uncropped.
Array<Complex64> estimate_maps(const Dataset& dataset, const mri::EspiritOptions& options = {},
                               const Execution& execution = {});

}  // namespace lanewise::io
