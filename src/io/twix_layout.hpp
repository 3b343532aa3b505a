#pragma once

#include <array>
#include <cstdint>

// The binary parts of a Siemens raw data file, which are the same from software VD to XA.
namespace lanewise::io::raw::twix {

/// The file starts with an identifier, a count, and room for this many entries.
constexpr std::uint32_t most_measurements = 64;

struct MeasurementEntry {
  std::uint32_t measurement_id;
  std::uint32_t file_id;
  std::uint64_t offset;
  std::uint64_t bytes;
  std::array<char, 64> patient_name;
  std::array<char, 64> protocol_name;
};
static_assert(sizeof(MeasurementEntry) == 152);

/// Bits of `ScanHeader::flags`.
enum class Flag : std::uint8_t {
  end = 0,
  real_time_feedback = 1,
  high_performance_feedback = 2,
  synchronous_data = 5,
  low_gain = 10,
  phase_stabilisation_reference = 14,
  phase_stabilisation = 15,
  phase_correction = 21,
  calibration = 22,
  calibration_and_imaging = 23,
  reversed = 24,
  noise = 25,
  multi_band_reference = 38,
  last_phase_of_heartbeat = 45,
  dummy = 51,
  unnamed_adjustment = 60,
};

/// Before each readout. A `ChannelHeader` and the samples follow, for each channel.
struct ScanHeader {
  /// Its low 25 bits count the bytes, but rightly only for synchronous data.
  std::uint32_t length_and_bits;
  std::array<std::uint32_t, 9> clocks_and_table;
  std::uint64_t flags;
  std::uint16_t samples;
  std::uint16_t channels;
  std::uint16_t line;
  std::uint16_t average;
  std::uint16_t slice;
  std::uint16_t partition;
  std::uint16_t echo;
  std::uint16_t phase;
  std::uint16_t repetition;
  std::uint16_t set;
  std::uint16_t segment;
  std::array<std::uint16_t, 5> free_counters;
  std::uint16_t discard_pre;
  std::uint16_t discard_post;
  std::uint16_t centre_sample;
  std::uint16_t coil_selection;
  float readout_offset;
  std::uint32_t time_since_pulse;
  std::uint16_t centre_line;
  std::uint16_t centre_partition;
  /// To the left, the back and the head, in millimetres.
  std::array<float, 3> position;
  /// The scalar first. It turns x, y and z into the directions of phase, readout and slice.
  std::array<float, 4> quaternion;
  std::array<std::uint16_t, 32> parameters;

  [[nodiscard]] bool has(Flag flag) const { return (flags >> static_cast<unsigned>(flag) & 1U) != 0; }
};
static_assert(sizeof(ScanHeader) == 192);

struct ChannelHeader {
  std::array<std::uint32_t, 6> counters;
  std::uint16_t id;
  std::array<std::uint16_t, 3> unused;
};
static_assert(sizeof(ChannelHeader) == 32);

}  // namespace lanewise::io::raw::twix
