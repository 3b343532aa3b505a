#include <algorithm>
#include <limits>
#include <set>

#include "core/require.hpp"
#include "io/ismrmrd.hpp"

namespace lanewise::io::ismrmrd {
namespace {

using Position = std::array<Index, 3>;

/// Of a record's first kept sample, from the centre of k-space.
Position start_of(const Record& record, const Contents& contents) {
  const Encoding& encoding = contents.encodings[record.encoding];
  // Writers that know no centre leave it at 0.
  const Index before_centre =
      record.centre_sample > 0 ? record.centre_sample - record.discard_pre : record.kept_samples() / 2;
  return {-before_centre, record.step[0] - encoding.centre[0], record.step[1] - encoding.centre[1]};
}

void check_fit(const Contents& contents, const Records& records, const Shape& shape) {
  constexpr std::array names{"samples", "lines", "partitions"};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    Index lowest = std::numeric_limits<Index>::max();
    Index end = std::numeric_limits<Index>::min();
    for (const Record* record : records) {
      const Index start = start_of(*record, contents).at(axis);
      lowest = std::min(lowest, start);
      end = std::max(end, start + (axis == 0 ? record->kept_samples() : 1));
    }
    require<FileError>(end - lowest <= shape[axis],
                       "{}: the data spans {} {}, but the matrix {} has room for {}", contents.path.string(),
                       end - lowest, names.at(axis), shape, shape[axis]);
  }
}

/// The transform is periodic, so what an off-centre echo pushes past one edge belongs at the other.
Index wrapped_index(Index from_centre, Index length) {
  return ((from_centre + length / 2) % length + length) % length;
}

}  // namespace

Array<Complex64> fill_cartesian(const Contents& contents, const Records& records, const Shape& shape) {
  check_fit(contents, records, shape);
  const Index coils = records.front()->coils;
  const Index partitions = shape.size() == 3 ? shape[2] : 1;
  const Index lines = shape[1] * partitions;
  // The records of each line together, so that it is averaged while in cache.
  std::map<Index, Records> by_line;
  for (const Record* record : records) {
    const Position start = start_of(*record, contents);
    by_line[wrapped_index(start[1], shape[1]) * partitions + wrapped_index(start[2], partitions)].push_back(
        record);
  }

  Shape kspace_shape = shape;
  kspace_shape.insert(kspace_shape.begin(), coils);
  Array<Complex64> kspace(kspace_shape);
  std::fill_n(kspace.data(), kspace.size(), Complex64{});
  for (Index coil = 0; coil < coils; ++coil) {
    for (const auto& [line, repeats] : by_line) {
      Complex64* const cells = kspace.data() + coil * shape[0] * lines + line;
      std::vector<float> counts(shape[0]);
      for (const Record* record : repeats) {
        Index x = wrapped_index(start_of(*record, contents)[0], shape[0]);
        for (Index sample = 0; sample < record->kept_samples(); ++sample) {
          Complex64& mean = cells[x * lines];
          mean += (record->kept_sample(coil, sample) - mean) / ++counts[x];
          x = x + 1 == shape[0] ? 0 : x + 1;
        }
      }
    }
  }
  return kspace;
}

Records calibration_lines(const Routing& routing, const FrameKey& frame) {
  // A reference scan is made once for each slice, not for each repetition or contrast.
  auto found = routing.calibration.find(frame);
  if (found == routing.calibration.end()) found = routing.calibration.lower_bound({frame[0]});
  if (found == routing.calibration.end() || found->first[0] != frame[0]) return {};
  Records lines = found->second;
  const auto serves_image = [](const Record* line) { return line->role == Role::calibration_and_imaging; };
  if (found->first == frame && std::ranges::all_of(lines, serves_image)) return {};

  const auto own = routing.imaging.find(found->first);
  if (own == routing.imaging.end() || own->second.front()->encoding != lines.front()->encoding) return lines;
  std::set<std::array<Index, 2>> steps;
  for (const Record* line : lines) steps.insert(line->step);
  const auto [lowest, highest] =
      std::ranges::minmax(lines, {}, [](const Record* line) { return line->step[1]; });
  for (const Record* line : own->second) {
    const bool inside = line->step[0] >= steps.begin()->front() && line->step[0] <= steps.rbegin()->front() &&
                        line->step[1] >= lowest->step[1] && line->step[1] <= highest->step[1];
    if (inside && !steps.contains(line->step)) lines.push_back(line);
  }
  return lines;
}

}  // namespace lanewise::io::ismrmrd
