#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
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

/// Where an array is read, `file.mat:name` or `file.npz:name` chooses one of that file's variables.
using Path = std::filesystem::path;
/// (name, value)
using Facts = std::vector<std::pair<std::string, std::string>>;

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
  /// Of each slice or slab of a stack, even if they form no regular volume.
  std::vector<Orientation> slices{};
  /// Of a 2D scan's slices, in millimetres. `voxel_size` has their spacing.
  std::optional<double> thickness{};
};

/// How the scan was made. 0 is unknown.
struct Sequence {
  /// In milliseconds.
  double repetition_time = 0;
  /// In milliseconds, one for each contrast.
  std::vector<double> echo_times{};
  /// In degrees.
  double flip_angle = 0;
  /// In teslas.
  double field_strength = 0;
  /// Of the body in the scanner: "HFS" is head first and supine.
  std::string position{};
};

/// Read only on request, and written only to DICOM.
struct Patient {
  std::string name{};
  std::string id{};
  std::string birth_date{};
  std::string sex{};
  std::string study_uid{};
  std::string frame_of_reference_uid{};
  /// Otherwise the texts are Latin-1.
  bool utf8 = true;
};

/// What an array's axes mean.
struct Layout {
  Content content = Content::image;
  /// The .cfl dimension, past the coil's, of each leading axis along which frames are stacked; descending.
  std::vector<int> stack{};
  /// The .cfl dimension of each image axis; ascending. Empty: 0, 1, 2 and so on.
  std::vector<int> space{};
  Geometry geometry{};
  Sequence sequence{};
  std::optional<Patient> patient{};
  /// How the array was made. Every format but .npy and .csv records it.
  Facts settings{};
};

/// A .cfl, .npy, .npz or .mat file. A .cfl loses its trailing axes of length 1, and `content` reorders the
/// others. `Real` is float or double, whatever the file holds.
template <class Real = float>
Array<std::complex<Real>> read_array(const Path& path, Content content = Content::image);
/// As `read_array` reads an image. Throws if an element has an imaginary part.
template <class Real = float>
Array<Real> read_real_array(const Path& path);
/// (*samples, d). A complex array is kx + i·ky.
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
  /// Ends in .cfl, .npy, .csv, .nii, .nii.gz, .png, or for DICOM in .dcm or a slash. NIfTI, PNG and DICOM
  /// hold magnitudes, and only .npy and .csv keep double precision.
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
/// Rewrites an array, or a scan's k-space, in the format of `to`.
void convert(const Path& from, const Path& to, Content content = Content::image,
             const Execution& execution = {});
/// None is about the patient.
Facts describe(const Path& path);

/// Where a scan is stored, and what its files do not say.
struct ScanFiles {
  /// Siemens .dat, ISMRMRD or fastMRI .h5, or an array.
  Path kspace;
  std::optional<Path> trajectory{};
  std::optional<Path> maps{};
  /// Unset: cycles per field of view, unless an ISMRMRD header settles it otherwise.
  std::optional<TrajectoryUnits> units{};
  /// In metres, one for all axes or one each.
  std::vector<double> field_of_view{};
  /// The image's size, one for all axes or one each.
  Shape shape{};

  /// An array of noise samples, or a scan with noise records. Unset: the scan's own.
  std::optional<Path> noise{};
  /// False leaves the scan's own noise records unused.
  bool whiten = true;
  /// These two are images, one for all frames or one for each slice.
  std::optional<Path> field_map{};
  std::optional<Path> anatomy{};
  /// These replace what the header says, in the frames' `mri::Scan`.
  std::optional<Path> times{};
  std::optional<double> dwell_time{};
  std::optional<double> start_time{};
  std::optional<double> noise_level{};
  /// Of a twix file's measurements, counted from 1. Unset: the last.
  std::optional<int> measurement{};
  /// Above 1, the first axis of a NumPy array or the last of a MATLAB one counts this many frames in time.
  Index frames = 1;
  /// Unset: for twix and ISMRMRD only.
  std::optional<bool> partial_fourier{};
  /// Reads `Layout::patient`.
  bool keep_patient = false;
};

/// The data of one image: one slice, contrast, repetition, phase and set.
struct Frame {
  mri::Scan scan;
  /// These serve where `mri::ReconstructionOptions` has no maps, field map or reference.
  std::optional<View<const Complex64>> maps{};
  std::optional<View<const float>> field_map{};
  std::optional<View<const Complex64>> anatomy{};
  /// Owns what the views point to.
  std::vector<std::shared_ptr<const void>> memory{};
};

/// Frames are read as they are asked for, on any thread, so a scan need not fit in memory.
class Frames {
 public:
  using Reader = std::function<Frame(Index, const Execution&)>;

  Frames() = default;
  Frames(Index count, Reader reader);
  /// Frames that are in memory already. A vector of them converts.
  Frames(std::vector<Frame> frames);
  Frames(std::initializer_list<Frame> frames) : Frames(std::vector<Frame>(frames)) {}

  [[nodiscard]] Index size() const { return count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  /// Its memory is freed with it, unless it is held.
  [[nodiscard]] Frame read(Index index, const Execution& execution = {}) const;

  /// These hold each frame that they read, with any change to it, for as long as the frames last.
  [[nodiscard]] const Frame& at(Index index) const { return hold(index); }
  [[nodiscard]] Frame& at(Index index) { return hold(index); }
  [[nodiscard]] const Frame& operator[](Index index) const { return hold(index); }
  [[nodiscard]] Frame& operator[](Index index) { return hold(index); }
  [[nodiscard]] const Frame& front() const { return hold(0); }
  [[nodiscard]] Frame& front() { return hold(0); }
  [[nodiscard]] const Frame& back() const { return hold(count_ - 1); }
  [[nodiscard]] Frame& back() { return hold(count_ - 1); }
  [[nodiscard]] const Frame* begin() const { return hold_all(); }
  [[nodiscard]] Frame* begin() { return hold_all(); }
  [[nodiscard]] const Frame* end() const { return hold_all() + count_; }
  [[nodiscard]] Frame* end() { return hold_all() + count_; }
  void push_back(Frame frame);

 private:
  [[nodiscard]] Frame& hold(Index index) const;
  [[nodiscard]] Frame* hold_all() const;

  Index count_ = 0;
  Reader reader_;
  /// Those not yet read have no k-space.
  mutable std::vector<Frame> held_;
};

struct Dataset {
  /// Row-major over `stack`.
  Frames frames;
  /// Empty for a single frame.
  Shape stack;
  /// The central part of each image that is left without oversampling. Empty: all of it.
  Shape crop;
  Layout layout;
  bool cartesian = true;
  /// Whether `reconstruct` fills in a side of k-space that was left out.
  bool partial_fourier = false;
  /// What the reader decided or left out, for the user to see.
  std::vector<std::string> notes;
  /// How long `read_dataset` took.
  double seconds = 0;
  /// May own what frames that are made by hand point to.
  std::vector<std::shared_ptr<const void>> memory{};
};

Dataset read_dataset(const ScanFiles& files, const Execution& execution = {});

/// The image is (*stack, *crop) and the maps (*stack, coil, *shape), uncropped; frames that were solved
/// together share their maps, and the stack then lacks their axis. The timings are summed. The other figures
/// are those of the frame that ended with the largest residual.
struct DatasetReconstruction : mri::Reconstruction {
  /// For writing the image, the maps and the components.
  Layout layout;
  Layout maps_layout;
  Layout components_layout;
  /// Those of the middle frame alone, whether or not all are kept.
  Array<Complex64> middle_maps;
};

/// Reconstructs each frame, crops it and stacks the results. With a prior along time or a basis, the frames
/// of each course in time are solved together.
DatasetReconstruction reconstruct(const Dataset& dataset, const mri::ReconstructionOptions& options = {},
                                  const Execution& execution = {}, bool keep_maps = true);
/// For writing what `estimate_maps` returns.
Layout layout_of_maps(Layout of_images, const mri::EspiritOptions& options);
/// Each frame's coil maps: (*stack, coil, *shape), uncropped.
Array<Complex64> estimate_maps(const Dataset& dataset, const mri::EspiritOptions& options = {},
                               const Execution& execution = {});

}  // namespace lanewise::io
