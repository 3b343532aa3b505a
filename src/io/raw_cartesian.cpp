#include <algorithm>
#include <limits>
#include <set>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "io/raw.hpp"

namespace lanewise::io::raw {
namespace {

using Position = std::array<Index, 3>;

/// Of a record's lowest kept sample, from the centre of k-space. A reversed readout's centre is counted once
/// it has been turned round.
Position start_of(const Record& record, const Contents& contents) {
  const Encoding& encoding = contents.encodings[record.encoding];
  const Index discarded = record.reversed ? record.discard_post : record.discard_pre;
  // Writers that know no centre leave it at 0.
  const Index before_centre =
      record.centre_sample > 0 ? record.centre_sample - discarded : record.kept_samples() / 2;
  return {-before_centre, record.step[0] - encoding.centre[0], record.step[1] - encoding.centre[1]};
}

/// The transform is periodic, so what an off-centre echo pushes past one edge belongs at the other.
Index wrapped_index(Index from_centre, Index length) {
  return ((from_centre + length / 2) % length + length) % length;
}

/// Some consecutive lines of k-space as (coil, line, x). They are averaged while in cache, and then
/// transposed.
class Tile {
 public:
  Tile(Index coils, Index lines, Index width)
      : lines_(lines), width_(width), sums_({coils, lines, width}), counts_(lines * width) {}

  void clear() {
    std::fill_n(sums_.data(), sums_.size(), Complex64{});
    std::ranges::fill(counts_, 0);
  }

  void add(const Record& record, const Samples& samples, Index line, Index first_x) {
    const Index before_edge = std::min(record.kept_samples(), width_ - first_x);
    const auto add_run = [&](const auto& run, auto* row) {
      std::transform(run, run + before_edge, row + first_x, row + first_x, std::plus());
      std::transform(run + before_edge, run + record.kept_samples(), row, row, std::plus());
    };
    for (Index coil = 0; coil < record.coils; ++coil) {
      Complex64* const row = sums_.data() + ((coil * lines_ + line) * width_);
      if (record.reversed) {
        add_run(samples.kept(record, coil).rbegin(), row);
      } else {
        add_run(samples.kept(record, coil).begin(), row);
      }
    }
    add_run(std::vector<float>(record.kept_samples(), 1).begin(), counts_.data() + (line * width_));
  }

  /// (coil, x, line)
  View<const Complex64> means(Index lines) {
    if (std::ranges::max(counts_) > 1) {
      for (Complex64* sum = sums_.data(); sum != sums_.data() + sums_.size();) {
        for (const float count : counts_) *sum++ /= std::max(count, 1.0F);
      }
    }
    View<const Complex64> view = sums_.view().with_axes({0, 2, 1});
    view.shape[2] = lines;
    return view;
  }

 private:
  Index lines_;
  Index width_;
  Array<Complex64> sums_;
  std::vector<float> counts_;
};

}  // namespace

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

Array<Complex64> fill_cartesian(const Contents& contents, const Records& records, const Shape& shape,
                                const Execution& execution) {
  const Index coils = records.front()->coils;
  const Index partitions = shape.size() == 3 ? shape[2] : 1;
  const Index lines = shape[1] * partitions;
  const auto line_of = [&](const Record* record) {
    const Position start = start_of(*record, contents);
    return wrapped_index(start[1], shape[1]) * partitions + wrapped_index(start[2], partitions);
  };
  Records ordered = records;
  std::ranges::sort(ordered, {},
                    [&](const Record* record) { return std::pair(line_of(record), record->number); });

  Shape kspace_shape = shape;
  kspace_shape.insert(kspace_shape.begin(), coils);
  const Context context(execution, Device::cpu());
  require_memory(context, element_count(kspace_shape) * Index{sizeof(Complex64)},
                 "reading " + contents.path.string());
  Array<Complex64> kspace(kspace_shape);
  const Execution on_host{.device = Device::cpu(), .threads = execution.threads};
  constexpr Index tile_values = Index{1} << 18;
  const Index tile_lines = std::min(std::max<Index>(tile_values / (coils * shape[0]), 32), lines);
  Tile tile(coils, tile_lines, shape[0]);
  for (Index first = 0; first < lines; first += tile_lines) {
    context.report("reading", first, lines);
    const Records part(std::ranges::lower_bound(ordered, first, {}, line_of),
                       std::ranges::lower_bound(ordered, first + tile_lines, {}, line_of));
    tile.clear();
    contents.read(part, [&](Index index, const Samples& samples) {
      const Record& record = *part[index];
      tile.add(record, samples, line_of(&record) - first,
               wrapped_index(start_of(record, contents)[0], shape[0]));
    });
    const View<const Complex64> means = tile.means(std::min(tile_lines, lines - first));
    copy_into(means, View<Complex64>(kspace.data() + first, means.shape, {shape[0] * lines, lines, 1}, {}),
              on_host);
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

Records interleaved_lines(const Routing& routing, const Encoding& encoding, std::uint16_t slice) {
  constexpr Index reach = 16;
  const auto first = routing.imaging.lower_bound({slice});
  Records lines;
  std::set<std::array<Index, 2>> of_all;
  std::size_t most_of_one = 0;
  for (const auto& [key, records] : std::ranges::subrange(first, routing.imaging.end())) {
    if (key[0] != slice) break;
    if (key[3] != first->first[3] || key[4] != first->first[4]) continue;  // another set or contrast
    std::set<std::array<Index, 2>> of_frame;
    for (const Record* line : records) {
      const Index from_partition = encoding.encoded.matrix[2] > 1 ? line->step[1] - encoding.centre[1] : 0;
      if (std::max(std::abs(line->step[0] - encoding.centre[0]), std::abs(from_partition)) > reach) continue;
      lines.push_back(line);
      of_frame.insert(line->step);
    }
    most_of_one = std::max(most_of_one, of_frame.size());
    of_all.merge(of_frame);
  }
  return of_all.size() > most_of_one ? lines : Records{};
}

}  // namespace lanewise::io::raw
