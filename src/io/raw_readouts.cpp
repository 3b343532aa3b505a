#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <tuple>

#include "core/require.hpp"
#include "io/raw.hpp"

namespace lanewise::io::raw {
namespace {

struct TrajectorySurvey {
  Vector3 largest{};
  bool third_column_is_signed = false;
  std::set<Index> partitions;
};

TrajectorySurvey survey(const Contents& contents, const Routing& routing) {
  const Index columns = routing.imaging.begin()->second.front()->trajectory_columns;
  require<FileError>(columns >= 2, "{}: the scan is not Cartesian and stores no trajectory; give one with -t",
                     contents.path.string());
  TrajectorySurvey found;
  for (const auto& [key, records] : routing.imaging) {
    for (const Record* record : records) {
      require<FileError>(record->trajectory_columns == columns &&
                             std::ssize(record->trajectory) == record->samples * columns,
                         "{}: acquisition {} has {} trajectory values; expected {} samples x {}",
                         contents.path.string(), record->number, record->trajectory.size(), record->samples,
                         columns);
      found.partitions.insert(record->step[1]);
      for (Index sample = 0; sample < record->kept_samples(); ++sample) {
        for (Index column = 0; column < std::min<Index>(columns, 3); ++column) {
          const double value = record->kept_coordinate(sample, column);
          found.largest.at(column) = std::max(found.largest.at(column), std::abs(value));
          found.third_column_is_signed |= column == 2 && value < 0;
        }
      }
    }
  }
  return found;
}

/// Groups the records that differ only in their `average` counter.
std::vector<Records> group_repeats(const Records& records) {
  using Readout = std::tuple<std::array<Index, 2>, Index, Index, std::string_view>;
  std::map<std::pair<Readout, int>, Index> seen_in_average;
  std::map<std::pair<Readout, Index>, std::size_t> group_of;
  std::vector<Records> groups;
  for (const Record* record : records) {
    const std::string_view path(reinterpret_cast<const char*>(record->trajectory.data()),
                                record->trajectory.size_bytes());
    const Readout readout{record->step, record->discard_pre, record->kept_samples(), path};
    const Index occurrence = seen_in_average[{readout, record->average}]++;
    const auto [entry, is_new] = group_of.try_emplace({readout, occurrence}, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(record);
  }
  return groups;
}

void write_coordinates(const Record& record, const TrajectoryRule& rule, float* to) {
  for (Index sample = 0; sample < record.kept_samples(); ++sample) {
    for (int axis = 0; axis < rule.rank; ++axis) {
      *to++ = axis == 2 && rule.centre_partition
                  ? static_cast<float>(record.step[1] - *rule.centre_partition)
                  : static_cast<float>(record.kept_coordinate(sample, axis) * rule.scale.at(axis));
    }
  }
}

}  // namespace

TrajectoryRule trajectory_rule(const Contents& contents, const Routing& routing, const ScanFiles& files,
                               std::vector<std::string>& notes) {
  const Encoding& encoding = contents.encodings[routing.imaging.begin()->second.front()->encoding];
  const TrajectorySurvey found = survey(contents, routing);
  // kz crosses the centre, and density weights, which some writers keep in the same column, do not.
  const bool has_kz = encoding.encoded.matrix[2] > 1 && found.third_column_is_signed;
  TrajectoryRule rule;
  if (!has_kz && found.partitions.size() > 1) rule.centre_partition = encoding.centre[1];
  if (has_kz || rule.centre_partition) rule.rank = 3;
  if (!has_kz && found.largest[2] > 0)
    notes.emplace_back("the trajectory's third column is not kz, and is ignored");

  constexpr double normalised_edge = 0.55;  // gradient delays overshoot 0.5 a little
  const double largest = std::max({found.largest[0], found.largest[1], has_kz ? found.largest[2] : 0});
  const bool normalised = !files.units && largest <= normalised_edge;
  if (normalised)
    notes.emplace_back("the trajectory lies within +-0.5, and is scaled to the header's matrix");
  const TrajectoryUnits units =
      files.units.value_or(normalised ? TrajectoryUnits::pixel : TrajectoryUnits::fov);
  const std::vector<double> extent = choose_grid(encoding, rule.rank, files).field_of_view;
  require(units != TrajectoryUnits::per_metre || !extent.empty(),
          "{}: the header has no field of view, which a trajectory in 1/m needs; give --fov",
          contents.path.string());
  for (int axis = 0; axis < rule.rank; ++axis) {
    const auto length = static_cast<double>(encoding.encoded.matrix.at(axis));
    if (units == TrajectoryUnits::pixel) rule.scale.at(axis) = length;
    if (units == TrajectoryUnits::radians) rule.scale.at(axis) = length / (2 * std::numbers::pi);
    if (units == TrajectoryUnits::per_metre) rule.scale.at(axis) = extent[axis];
  }
  return rule;
}

Readouts gather_readouts(const Contents& contents, const Records& records,
                         const std::optional<TrajectoryRule>& rule, const Execution& execution) {
  const std::vector<Records> groups = group_repeats(records);
  const Index coils = records.front()->coils;
  const Index length = records.front()->kept_samples();
  Index total = 0;
  for (const Records& group : groups) total += group.front()->kept_samples();
  const bool even =
      std::ranges::all_of(records, [&](auto* record) { return record->kept_samples() == length; });

  Readouts readouts;
  readouts.kspace = Array<Complex64>(even ? Shape{coils, total / length, length} : Shape{coils, total});
  if (rule) {
    readouts.trajectory =
        Array<float>(even ? Shape{total / length, length, rule->rank} : Shape{total, rule->rank});
  }
  readouts.averages = static_cast<double>(records.size()) / static_cast<double>(groups.size());
  struct Place {
    Index first;
    Index repeat;
    Index repeats;
  };
  Records ordered;
  std::vector<Place> places;
  for (Index first = 0; const Records& group : groups) {
    if (rule) write_coordinates(*group.front(), *rule, readouts.trajectory.data() + first * rule->rank);
    ordered.insert(ordered.end(), group.begin(), group.end());
    for (Index repeat = 0; repeat < std::ssize(group); ++repeat)
      places.push_back({first, repeat, std::ssize(group)});
    first += group.front()->kept_samples();
  }
  const auto add = [&](Index index, const Samples& samples) {
    const Place& place = places[index];
    const float share = 1 / static_cast<float>(place.repeats);
    for (Index coil = 0; coil < coils; ++coil) {
      const std::span<const Complex64> run = samples.kept(*ordered[index], coil);
      Complex64* const mean = readouts.kspace.data() + coil * total + place.first;
      if (place.repeat == 0) std::fill_n(mean, run.size(), Complex64{});
      std::ranges::transform(run, std::span(mean, run.size()), mean,
                             [=](Complex64 sample, Complex64 sum) { return sum + sample * share; });
    }
  };
  constexpr Index batch = 1024;
  for (Index first = 0; first < std::ssize(ordered); first += batch) {
    if (execution.progress)
      execution.progress({.stage = "reading", .done = first, .total = std::ssize(ordered)});
    const Records part(ordered.begin() + first,
                       ordered.begin() + std::min(first + batch, std::ssize(ordered)));
    contents.read(part, [&](Index index, const Samples& samples) { add(first + index, samples); });
  }
  return readouts;
}

Array<Complex64> gather_noise(const Contents& contents, Records records, Index coils,
                              std::vector<std::string>& notes) {
  // A covariance is poor from fewer samples a coil, and gains nothing from more than these in all.
  constexpr Index least_per_coil = 8;
  constexpr Index most = Index{1} << 16;
  if (records.empty()) return {};
  std::erase_if(records, [&](const Record* record) {
    return record->coils != coils || record->compressed || record->kept_samples() <= 0;
  });
  std::vector<Index> starts{0};
  while (starts.size() <= records.size() && starts.back() < most)
    starts.push_back(starts.back() + records[starts.size() - 1]->kept_samples());
  records.resize(starts.size() - 1);
  const Index total = starts.back();
  if (total < least_per_coil * coils) {
    notes.push_back(
        fmt::format("the noise scan has {} samples of these {} coils, too few to whiten them", total, coils));
    return {};
  }
  Array<Complex64> noise({coils, total});
  contents.read(records, [&](Index index, const Samples& samples) {
    for (Index coil = 0; coil < coils; ++coil)
      std::ranges::copy(samples.kept(*records[index], coil), noise.data() + coil * total + starts[index]);
  });
  if (std::all_of(noise.data(), noise.data() + noise.size(), [](Complex64 value) { return value == 0.0F; })) {
    notes.emplace_back("the noise scan is all zeros, so the coils are not whitened");
    return {};
  }
  return noise;
}

}  // namespace lanewise::io::raw
