#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lanewise/io.hpp"

// What an ISMRMRD file holds, free of HDF5's types. The module in this folder fills it in.
namespace lanewise::io::ismrmrd {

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
  Role role = Role::imaging;
  bool surface_coil = false;
  bool reversed = false;
  bool compressed = false;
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
  FrameKey frame{};
  /// Its axes are the directions of readout, phase and slice.
  Orientation placement;
  /// (sample, column)
  std::span<const float> trajectory;
  /// (coil, sample, real and imaginary)
  std::span<const float> data;

  [[nodiscard]] Index kept_samples() const { return samples - discard_pre - discard_post; }
  [[nodiscard]] Complex64 kept_sample(Index coil, Index index) const {
    const Index at = 2 * (coil * samples + discard_pre + index);
    return {data[at], data[at + 1]};
  }
  [[nodiscard]] float kept_coordinate(Index index, Index column) const {
    return trajectory[(discard_pre + index) * trajectory_columns + column];
  }
};

struct Contents {
  Path path;
  std::vector<Encoding> encodings;
  std::vector<Record> records;
  /// Owns the records' samples.
  std::shared_ptr<void> memory;
};

}  // namespace lanewise::io::ismrmrd

/// The module's entry point. Fills in `contents` from the file at its `path`, or throws `FileError`.
extern "C" void lanewise_read_ismrmrd(lanewise::io::ismrmrd::Contents& contents);
