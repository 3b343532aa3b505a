#include <algorithm>
#include <set>

#include "core/require.hpp"
#include "io/raw.hpp"

namespace lanewise::io::raw {
namespace {

/// Converters set the surface-coil flag on ordinary readouts too, even on all of them.
std::set<Index> imaging_lengths(const Contents& contents) {
  std::set<Index> unflagged;
  std::map<Index, Index> flagged_samples;
  for (const Record& record : contents.records) {
    if (!record.is_image_data()) continue;
    if (record.surface_coil) {
      flagged_samples[record.samples] += record.samples;
    } else {
      unflagged.insert(record.samples);
    }
  }
  if (!unflagged.empty() || flagged_samples.empty()) return unflagged;
  return {
      std::ranges::max_element(flagged_samples, {}, [](const auto& entry) { return entry.second; })->first};
}

std::string_view name_of(Role role) {
  switch (role) {
    case Role::dummy:
      return "dummy";
    case Role::navigator:
      return "navigator";
    case Role::phase_correction:
      return "phase-correction";
    default:
      return "feedback";
  }
}

}  // namespace

std::vector<std::uint16_t> Routing::values_of(int counter) const {
  std::set<std::uint16_t> values;
  for (const auto& [key, records] : imaging) values.insert(key.at(counter));
  return {values.begin(), values.end()};
}

std::string Routing::left_out_summary() const {
  std::string summary;
  for (const auto& [kind, count] : left_out) {
    summary += fmt::format("{}{} {}", summary.empty() ? "" : ", ", count, kind);
  }
  return summary;
}

Routing route(const Contents& contents) {
  const std::set<Index> lengths = imaging_lengths(contents);
  Routing routing;
  for (const Record& record : contents.records) {
    if (record.role == Role::noise) {
      routing.noise.push_back(&record);
    } else if (!record.is_image_data() && record.role != Role::calibration) {
      ++routing.left_out[name_of(record.role)];
    } else if (record.surface_coil && !lengths.contains(record.samples)) {
      ++routing.left_out["surface-coil"];
    } else {
      if (record.is_image_data()) routing.imaging[record.frame].push_back(&record);
      if (record.role != Role::imaging) routing.calibration[record.frame].push_back(&record);
    }
  }
  return routing;
}

}  // namespace lanewise::io::raw
