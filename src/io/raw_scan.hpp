#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lanewise/io.hpp"

// What a file of readouts holds, in ISMRMRD's terms, whatever its format.
namespace lanewise::io::raw {

using Lengths = std::array<Index, 3>;

struct Space {
  Lengths matrix{};
  /// In millimetres; 0 where the header has none.
  Vector3 field_of_view{};
};

struct Encoding {
  Space encoded;
  Space recon;
  /// The line and the partition that pass through the centre of k-space.
  std::array<Index, 2> centre{};
  /// "cartesian", "epi", "radial", "goldenangle", "spiral" or "other".
  std::string trajectory;
};

enum class Role : std::uint8_t {
  imaging,
  calibration,
  calibration_and_imaging,
  noise,
  dummy,
  navigator,
  phase_correction,
  feedback,
};

/// Slice, phase, repetition, set and contrast: records that differ in one belong to different images.
using FrameKey = std::array<std::uint16_t, 5>;

struct Record {
  /// Its place in the file, from 0.
  Index number = 0;
  /// Twix: the byte at which it starts.
  Index offset = 0;
  Role role = Role::imaging;
  bool surface_coil = false;
  bool reversed = false;
  bool compressed = false;
  /// Twix: it was received at a lower gain, which factors in the header undo.
  bool low_gain = false;
  Index samples = 0;
  Index coils = 0;
  Index discard_pre = 0;
  Index discard_post = 0;
  Index centre_sample = 0;
  Index trajectory_columns = 0;
  Index encoding = 0;
  /// The line and the partition.
  std::array<Index, 2> step{};
  int average = 0;
  /// In seconds; 0 if unknown.
  double dwell_time = 0;
  FrameKey frame{};
  /// Its axes are the directions of readout, phase and slice.
  Orientation placement;
  /// (sample, column)
  std::span<const float> trajectory;

  [[nodiscard]] bool is_image_data() const {
    return role == Role::imaging || role == Role::calibration_and_imaging;
  }
  [[nodiscard]] Index kept_samples() const { return samples - discard_pre - discard_post; }
  [[nodiscard]] float kept_coordinate(Index index, Index column) const {
    return trajectory[(discard_pre + index) * trajectory_columns + column];
  }
};

using Records = std::vector<const Record*>;

/// A record's samples, discarded ones included.
struct Samples {
  const Complex64* first;
  Index coil_stride;

  [[nodiscard]] std::span<const Complex64> kept(const Record& record, Index coil) const {
    return {first + (coil * coil_stride) + record.discard_pre,
            static_cast<std::size_t>(record.kept_samples())};
  }
};

/// Is handed each record's place in the list and its samples, which last only for the call.
using TakeSamples = std::function<void(Index, const Samples&)>;

/// fastMRI's k-space, which is already on its grid.
struct Slices {
  /// (slice, coil, x, y)
  Shape shape;
  std::function<void(Index slice, Complex64* to)> read;
};

struct Contents {
  Path path;
  /// The format, and what else `describe` says of the file as a whole.
  Facts facts;
  std::vector<Encoding> encodings;
  std::vector<Record> records;
  /// Reads samples in the order of the list. It may be called on several threads.
  std::function<void(const Records&, const TakeSamples&)> read;
  /// In place of the records.
  std::optional<Slices> slices;
  Sequence sequence;
  std::optional<Patient> patient;
  /// Siemens' directions go with the opposite sign of the Fourier transform, so each encoded axis of our
  /// image runs against its own.
  bool mirrored = false;
  /// "a simultaneous multi-slice scan", if it is of a kind that would be reconstructed wrongly.
  std::string unsupported;
  std::vector<std::string> notes;
  /// Owns the open file and the records' trajectories.
  std::shared_ptr<void> memory;
};

}  // namespace lanewise::io::raw

/// The entry point of the module for ISMRMRD and fastMRI. Fills in `contents` from the file at its `path`, or
/// throws `FileError`.
extern "C" void lanewise_read_ismrmrd(lanewise::io::raw::Contents& contents, bool keep_patient);
