#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "core/context.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "io/raw.hpp"
#include "io/twix_layout.hpp"
#include "io/twix_protocol.hpp"

namespace lanewise::io::raw {
namespace {

using twix::Flag;
using twix::ScanHeader;

constexpr Index scan_header_bytes = sizeof(ScanHeader);
constexpr Index channel_header_values = sizeof(twix::ChannelHeader) / sizeof(Complex64);

Index channel_bytes(Index samples) {
  return (channel_header_values + samples) * Index{sizeof(Complex64)};
}

struct Measurement {
  std::string name;
  Index offset = 0;
  Index header_bytes = 0;
  Index end = 0;
  /// Some copies from the scanner leave the length at 0. Then only the last readout shows that it is whole.
  bool has_length = true;
};

/// A readout's header, and where it lies.
struct Readout {
  ScanHeader header;
  Index offset;
};

class TwixFile {
 public:
  explicit TwixFile(const Path& path) : name_(path.string()), file_(path) {}

  [[nodiscard]] std::vector<Measurement> measurements() const {
    constexpr std::uint32_t least_old_header = 10000;
    const auto [first, count] = read<std::array<std::uint32_t, 2>>(0);
    require<FileError>(
        file_.read_text(8, 6) != "Config",
        "{}: is a twix file of software VB or older, which is not supported; expected VD, VE or XA", name_);
    require<FileError>(first < least_old_header && count >= 1 && count <= twix::most_measurements,
                       "{}: does not start as a Siemens twix file does, with a table of 1 to {} measurements",
                       name_, twix::most_measurements);
    std::vector<Measurement> found(count);
    for (Index number = 0; Measurement& each : found) each = measurement(number++);
    return found;
  }

  [[nodiscard]] std::string header_of(const Measurement& measurement) const {
    return file_.read_text(measurement.offset, measurement.header_bytes);
  }

  /// Passes over the physiological and other synchronous data.
  [[nodiscard]] std::vector<Readout> readouts_of(const Measurement& measurement,
                                                 const Context& context) const {
    constexpr std::uint32_t length_bits = (1U << 25U) - 1;
    std::vector<Readout> readouts;
    Index at = measurement.offset + measurement.header_bytes;
    while (at < measurement.end) {
      require<FileError>(at + scan_header_bytes <= measurement.end,
                         "{}: is truncated: the measurement ends within the readout at byte {}", name_, at);
      const auto header = read<ScanHeader>(at);
      if (header.has(Flag::end)) return readouts;
      const bool synchronous = header.has(Flag::synchronous_data);
      const Index bytes = synchronous ? header.length_and_bits & length_bits
                                      : scan_header_bytes + (header.channels * channel_bytes(header.samples));
      require<FileError>(synchronous ? bytes >= scan_header_bytes : header.channels > 0 && header.samples > 0,
                         "{}: is damaged: the readout at byte {} is empty", name_, at);
      require<FileError>(
          bytes <= measurement.end - at,
          "{}: is truncated or damaged: the readout at byte {} claims {} bytes, but {} are left", name_, at,
          bytes, measurement.end - at);
      if (!synchronous) readouts.push_back({.header = header, .offset = at});
      if (readouts.size() % 4096 == 0) context.report("reading headers", at, measurement.end);
      at += bytes;
    }
    require<FileError>(measurement.has_length,
                       "{}: is truncated: it ends at byte {}, before the measurement does", name_, at);
    return readouts;
  }

  [[nodiscard]] std::vector<std::uint16_t> channels_of(const Record& record) const {
    std::vector<std::uint16_t> ids(record.coils);
    for (Index coil = 0; coil < record.coils; ++coil)
      ids[coil] = read<twix::ChannelHeader>(record.offset + scan_header_bytes +
                                            (coil * channel_bytes(record.samples)))
                      .id;
    return ids;
  }

  void read_samples(const Records& records, const std::vector<Complex64>& gains,
                    const TakeSamples& take) const {
    std::vector<Complex64> values;
    for (Index index = 0; const Record* record : records) {
      const Index stride = channel_header_values + record->samples;
      values.resize(record->coils * stride);
      file_.read(record->offset + scan_header_bytes, values.data(),
                 record->coils * channel_bytes(record->samples));
      for (Index coil = 0; record->low_gain && record->coils == std::ssize(gains) && coil < record->coils;
           ++coil) {
        for (Complex64& value :
             std::span(values).subspan((coil * stride) + channel_header_values, record->samples))
          value *= gains[coil];
      }
      take(index++, {.first = values.data() + channel_header_values, .coil_stride = stride});
    }
  }

 private:
  template <class T>
  [[nodiscard]] T read(Index offset) const {
    T value{};
    file_.read(offset, &value, sizeof(value));
    return value;
  }

  [[nodiscard]] Measurement measurement(Index number) const {
    constexpr Index longest_header = Index{1} << 26;
    const auto entry = read<twix::MeasurementEntry>(8 + (number * Index{sizeof(twix::MeasurementEntry)}));
    const auto size = static_cast<std::uint64_t>(file_.size());
    require<FileError>(entry.offset < size && entry.bytes <= size - entry.offset,
                       "{}: is truncated: found {} bytes, but measurement {} claims {} from byte {}", name_,
                       size, number + 1, entry.bytes, entry.offset);
    const auto offset = static_cast<Index>(entry.offset);
    const Measurement found{
        .name = printable(
            {entry.protocol_name.data(), strnlen(entry.protocol_name.data(), entry.protocol_name.size())}),
        .offset = offset,
        .header_bytes = read<std::uint32_t>(offset),
        .end = entry.bytes == 0 ? file_.size() : offset + static_cast<Index>(entry.bytes),
        .has_length = entry.bytes > 0};
    require<FileError>(
        found.header_bytes >= 8 && found.header_bytes <= std::min(longest_header, found.end - offset),
        "{}: is damaged: measurement {} claims a header of {} bytes, and has {} in all", name_, number + 1,
        found.header_bytes, found.end - offset);
    return found;
  }

  std::string name_;
  InputFile file_;
};

Role role_of(const ScanHeader& header) {
  // The first that applies.
  constexpr auto roles = std::to_array<std::pair<Flag, Role>>({
      {Flag::noise, Role::noise},
      {Flag::dummy, Role::dummy},
      {Flag::phase_correction, Role::phase_correction},
      {Flag::phase_stabilisation_reference, Role::phase_correction},
      {Flag::phase_stabilisation, Role::phase_correction},
      {Flag::real_time_feedback, Role::feedback},
      {Flag::high_performance_feedback, Role::feedback},
      {Flag::unnamed_adjustment, Role::feedback},
      {Flag::calibration_and_imaging, Role::calibration_and_imaging},
      {Flag::calibration, Role::calibration},
  });
  const auto* const found =
      std::ranges::find_if(roles, [&](const auto& role) { return header.has(role.first); });
  return found == roles.end() ? Role::imaging : found->second;
}

Orientation placement_of(const ScanHeader& header, const Vector3& table) {
  const double w = header.quaternion[0];
  const double x = header.quaternion[1];
  const double y = header.quaternion[2];
  const double z = header.quaternion[3];
  Orientation placement;
  for (int axis = 0; axis < 3; ++axis) placement.centre.at(axis) = header.position.at(axis) + table.at(axis);
  // In this form a quaternion of zeros gives directions of zeros, which are unknown.
  placement.axes = {Vector3{2 * (x * y - z * w), w * w - x * x + y * y - z * z, 2 * (y * z + x * w)},
                    Vector3{w * w + x * x - y * y - z * z, 2 * (x * y + z * w), 2 * (x * z - y * w)},
                    Vector3{2 * (x * z + y * w), 2 * (y * z - x * w), w * w - x * x - y * y + z * z}};
  return placement;
}

/// The protocol does not state a noise scan's dwell time. These are the ones that Siemens' sequences use.
double noise_dwell_time(const Measurement& measurement, Index samples) {
  constexpr Index readout_tenths_of_microseconds = 76800;
  if (measurement.name == "AdjCoilSens") return 5e-6;
  if (measurement.name == "AdjQuietCoilSens") return 4e-6;
  const Index tenths = readout_tenths_of_microseconds / samples;
  return 1e-7 * static_cast<double>(tenths);
}

/// Its steps count from the centre of k-space, which a separate reference scan numbers in its own way.
Record to_record(const Readout& readout, const Measurement& measurement, Index number) {
  const ScanHeader& header = readout.header;
  const Role role = role_of(header);
  return {.number = number,
          .offset = readout.offset,
          .role = role,
          .reversed = header.has(Flag::reversed),
          .low_gain = header.has(Flag::low_gain),
          .samples = header.samples,
          .coils = header.channels,
          .discard_pre = header.discard_pre,
          .discard_post = header.discard_post,
          .centre_sample = header.centre_sample,
          .step = {header.line - header.centre_line, header.partition - header.centre_partition},
          .average = header.average,
          .dwell_time = role == Role::noise ? noise_dwell_time(measurement, header.samples) : 0,
          .frame = {header.slice, header.phase, header.repetition, header.set, header.echo},
          .placement = {},
          .trajectory = {}};
}

/// Where only the free counters, Ida to Ide, tell readouts apart, they count different images: more sets.
void fold_free_counters(const std::vector<Readout>& readouts, Contents& contents) {
  using Counters = std::array<std::uint16_t, 5>;
  const auto in_use = [](const Readout& readout) { return readout.header.free_counters != Counters{}; };
  if (std::ranges::none_of(readouts, in_use)) return;
  std::map<std::tuple<FrameKey, std::array<Index, 2>, int>, Counters> seen;
  std::map<std::pair<Counters, std::uint16_t>, std::uint16_t> sets;
  bool tell_apart = false;
  for (const Record& record : contents.records) {
    if (!record.is_image_data()) continue;
    const Counters& counters = readouts[record.number].header.free_counters;
    tell_apart |=
        seen.try_emplace({record.frame, record.step, record.average}, counters).first->second != counters;
    sets[{counters, record.frame[3]}] = 0;
  }
  if (!tell_apart) return;
  for (std::uint16_t set = 0; auto& [counters, number] : sets) number = set++;
  for (Record& record : contents.records) {
    const auto found = sets.find({readouts[record.number].header.free_counters, record.frame[3]});
    if (found != sets.end()) record.frame[3] = found->second;
  }
  contents.notes.emplace_back("the counters Ida to Ide separate images, which are stacked as sets");
}

void add_records(const std::vector<Readout>& readouts, const Measurement& measurement,
                 const Protocol& protocol, Contents& contents) {
  const Vector3 table = protocol.table_offset();
  std::map<int, double> dwell_times;
  contents.records.reserve(readouts.size());
  for (const Readout& readout : readouts) {
    const ScanHeader& header = readout.header;
    Record& record =
        contents.records.emplace_back(to_record(readout, measurement, std::ssize(contents.records)));
    record.placement = placement_of(header, table);
    const auto [dwell_time, is_new] = dwell_times.try_emplace(header.echo);
    if (is_new) dwell_time->second = protocol.dwell_time(header.echo);
    if (record.role != Role::noise) record.dwell_time = dwell_time->second;
    if (header.has(Flag::multi_band_reference)) contents.unsupported = "a simultaneous multi-slice scan";
    if (header.has(Flag::last_phase_of_heartbeat)) contents.unsupported = "a retrospectively gated scan";
  }
  fold_free_counters(readouts, contents);
}

/// Writers that know no centre leave it at 0, and their lines then count from the edge.
void settle_centre(const ScanHeader& header, Encoding& encoding) {
  encoding.centre = {header.centre_line > 0 ? 0 : encoding.encoded.matrix[1] / 2,
                     header.centre_partition > 0 ? 0 : encoding.encoded.matrix[2] / 2};
}

/// The latest noise scan of the same channels among the earlier measurements, which are adjustments.
void borrow_noise(const TwixFile& file, std::span<const Measurement> earlier, const Record& image,
                  const Context& context, Contents& contents) {
  const std::vector<std::uint16_t> channels = file.channels_of(image);
  const Index own = std::ssize(contents.records);
  for (Index number = std::ssize(earlier); number > 0 && std::ssize(contents.records) == own; --number) {
    const Measurement& measurement = earlier[number - 1];
    for (const Readout& readout : file.readouts_of(measurement, context)) {
      const Record record = to_record(readout, measurement, std::ssize(contents.records));
      if (record.role == Role::noise && file.channels_of(record) == channels)
        contents.records.push_back(record);
    }
    if (std::ssize(contents.records) > own)
      contents.notes.push_back(fmt::format("the noise scan is that of measurement {}", number));
  }
}

void check_gains(const std::vector<Complex64>& gains, const Record& image, Contents& contents) {
  const auto differs = [&](const Record& record) {
    return record.is_image_data() && record.low_gain != image.low_gain;
  };
  if (std::ssize(gains) != image.coils && std::ranges::any_of(contents.records, differs))
    contents.unsupported = "a scan received at two gains, with no factors in its header to match them";
}

}  // namespace

Contents read_twix(const ScanFiles& files, const Execution& execution) {
  const Context context(execution, Device::cpu());
  const auto file = std::make_shared<const TwixFile>(files.kspace);
  const std::vector<Measurement> measurements = file->measurements();
  const Index number = files.measurement.value_or(measurements.size());
  require(number >= 1 && number <= std::ssize(measurements), "{}: has no measurement {}; expected 1 to {}",
          files.kspace.string(), number, measurements.size());
  const Measurement& measurement = measurements[number - 1];
  const Protocol protocol(file->header_of(measurement), files.kspace);
  const std::vector<Readout> readouts = file->readouts_of(measurement, context);

  Contents contents;
  contents.path = files.kspace;
  contents.mirrored = true;
  contents.facts = {{"format", "Siemens twix"}};
  if (!protocol.software().empty()) contents.facts.emplace_back("software", protocol.software());
  for (Index listed = 1; const Measurement& each : measurements)
    contents.facts.emplace_back(fmt::format("measurement {}", listed++), each.name);
  if (measurements.size() > 1)
    contents.notes.push_back(fmt::format("measurement {} of {} is read", number, measurements.size()));
  if (files.keep_patient) contents.patient = protocol.patient();
  add_records(readouts, measurement, protocol, contents);
  protocol.describe_scan(files, contents);

  const std::vector<Complex64> gains = protocol.gain_corrections();
  contents.read = [file, gains](const Records& records, const TakeSamples& take) {
    file->read_samples(records, gains, take);
  };
  const auto first = std::ranges::find_if(contents.records, &Record::is_image_data);
  if (first == contents.records.end()) return contents;
  const Record image = *first;
  settle_centre(readouts[image.number].header, contents.encodings.front());
  check_gains(gains, image, contents);
  if (files.whiten && !files.noise && !std::ranges::contains(contents.records, Role::noise, &Record::role))
    borrow_noise(*file, std::span(measurements).first(number - 1), image, context, contents);
  return contents;
}

}  // namespace lanewise::io::raw
