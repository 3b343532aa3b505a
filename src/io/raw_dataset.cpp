#include <algorithm>
#include <mutex>
#include <set>

#include "core/fork.hpp"
#include "core/require.hpp"
#include "io/frames.hpp"
#include "io/raw.hpp"

namespace lanewise::io::raw {
namespace {

bool has_several_partitions(const Routing& routing) {
  return std::ranges::any_of(routing.imaging, [](const auto& frame) {
    const Records& records = frame.second;
    return std::ranges::any_of(records,
                               [&](auto* record) { return record->step[1] != records.front()->step[1]; });
  });
}

/// Sets the dataset's stack and geometry, and returns its frames in order.
std::vector<FrameKey> stack_frames(const Contents& contents, const Routing& routing, const Grid& grid,
                                   Dataset& dataset) {
  Records slices;
  for (const auto& [key, records] : routing.imaging) {
    if (slices.empty() || slices.back()->frame[0] != key[0]) slices.push_back(records.front());
  }
  dataset.layout.geometry = place_slices(slices, grid, contents.mirrored, dataset.notes);

  std::string counts;
  for (int counter = 0; const auto& [name, dimension] : frame_counters) {
    const Index count = std::ssize(routing.values_of(counter++));
    if (count == 1) continue;
    dataset.stack.push_back(count);
    dataset.layout.stack.push_back(dimension);
    counts += fmt::format("{}{} {}s", counts.empty() ? "" : " x ", count, name);
  }
  require<FileError>(element_count(dataset.stack) == std::ssize(routing.imaging),
                     "{}: found {} images; expected {}, one for each of {}", contents.path.string(),
                     routing.imaging.size(), element_count(dataset.stack), counts);
  if (!counts.empty()) dataset.notes.push_back(counts + " are stacked");

  std::vector<FrameKey> keys;
  for (const Record* slice : slices) {
    for (auto frame = routing.imaging.lower_bound({slice->frame[0]});
         frame != routing.imaging.end() && frame->first[0] == slice->frame[0]; ++frame)
      keys.push_back(frame->first);
  }
  return keys;
}

/// Refuses a header's matrix that the samples could never fill, before it is allocated.
void check_density(const Contents& contents, const Records& records, const Shape& shape) {
  constexpr Index most_voxels_a_sample = 1024;
  Index samples = 0;
  for (const Record* record : records) samples += record->kept_samples();
  require<FileError>(element_count(shape) <= most_voxels_a_sample * samples,
                     "{}: the matrix is {}, but an image has only {} samples", contents.path.string(), shape,
                     samples);
}

double averages_of(const Records& records) {
  std::set<std::array<Index, 2>> lines;
  for (const Record* record : records) lines.insert(record->step);
  return static_cast<double>(records.size()) / static_cast<double>(lines.size());
}

/// When each sample along the grid's first axis is taken, from the centre of the echo.
Array<float> cartesian_times(const Shape& shape, double dwell_time) {
  Shape along_readout(shape.size(), 1);
  along_readout[0] = shape[0];
  Array<float> times(along_readout);
  const Index centre = shape[0] / 2;
  for (Index x = 0; x < shape[0]; ++x)
    times.data()[x] = static_cast<float>(static_cast<double>(x - centre) * dwell_time);
  return times;
}

/// Turns a checked scan's records into frames.
class FrameReader {
 public:
  FrameReader(std::shared_ptr<const Contents> contents, ScanFiles files, Dataset& dataset)
      : contents_(std::move(contents)),
        files_(std::move(files)),
        routing_(route(*contents_)),
        encoding_(check_scan(*contents_, routing_)) {
    require(!cartesian() || !files_.trajectory, "{}: is a Cartesian scan, which takes no trajectory",
            contents_->path.string());
    if (!routing_.left_out.empty())
      dataset.notes.push_back("records left out: " + routing_.left_out_summary());
    settle_grid(dataset);
    keys_ = stack_frames(*contents_, routing_, grid_, dataset);
    if (cartesian()) plan_calibration(dataset);
    if (files_.whiten && !files_.noise && !files_.noise_level) read_noise(dataset);
    if (files_.noise && is_raw_scan(input_format(*files_.noise))) {
      const Contents other = read_contents({.kspace = *files_.noise});
      noise_dwell_time_ = dwell_time_of(route(other).noise);
    }
    for (const std::uint16_t contrast : routing_.values_of(4)) {
      const std::vector<double>& times = contents_->sequence.echo_times;
      dataset.layout.sequence.echo_times.push_back(contrast < times.size() ? times[contrast] : 0);
    }
  }

  [[nodiscard]] bool cartesian() const { return encoding_.trajectory == "cartesian"; }
  [[nodiscard]] Index size() const { return std::ssize(keys_); }

  Frame read(Index index, const Execution& execution) {
    const Records& records = routing_.imaging.at(keys_[index]);
    const Record& first = *records.front();
    const double dwell_time = files_.dwell_time.value_or(first.dwell_time);
    Frame frame;
    mri::Scan& scan = frame.scan;
    double averages = 1;
    if (cartesian()) {
      scan.kspace = keep(frame, fill_cartesian(*contents_, records, grid_.shape, execution));
      if (const Records* lines = calibrations_[index])
        scan.calibration = keep(frame, calibration(lines, execution));
      if (files_.field_map && dwell_time > 0)
        scan.times = keep(frame, cartesian_times(grid_.shape, first.reversed ? -dwell_time : dwell_time));
      averages = averages_of(records);
    } else {
      Readouts readouts = gather_readouts(*contents_, records, rule_, execution);
      scan = {.kspace = keep(frame, std::move(readouts.kspace)),
              .field_of_view = grid_.field_of_view,
              .shape = grid_.shape};
      if (rule_) scan.trajectory = keep(frame, std::move(readouts.trajectory));
      // Readouts of several lengths lie end to end, where no one dwell time says when each sample was taken.
      if (scan.kspace.rank() == 3) scan.dwell_time = dwell_time;
      averages = readouts.averages;
    }
    if (noise_.memory) scan.noise = keep(frame, noise_);
    if (noise_.memory || files_.noise) {
      const bool both_known = noise_dwell_time_ > 0 && first.dwell_time > 0;
      scan.noise_variance_ratio = (both_known ? noise_dwell_time_ / first.dwell_time : 1) / averages;
    }
    return frame;
  }

 private:
  void settle_grid(Dataset& dataset) {
    int rank = encoding_.encoded.matrix[2] > 1 ? 3 : 2;
    if (cartesian()) {
      rank = has_several_partitions(routing_) ? 3 : 2;
    } else if (!files_.trajectory) {
      rule_ = trajectory_rule(*contents_, routing_, files_, dataset.notes);
      rank = rule_->rank;
    }
    grid_ = choose_grid(encoding_, rank, files_);
    if (grid_.crop != grid_.shape) {
      dataset.crop = grid_.crop;
      dataset.notes.push_back(fmt::format("oversampling is cropped, from {} to {}", grid_.shape, grid_.crop));
    }
    if (const Shape recon(encoding_.recon.matrix.begin(), encoding_.recon.matrix.begin() + rank);
        files_.shape.empty() && grid_.crop != recon) {
      dataset.notes.push_back(fmt::format("reconSpace is {}, but the image keeps the encoded voxels", recon));
    }
    if (!cartesian()) return;
    for (const auto& [key, records] : routing_.imaging) {
      check_fit(*contents_, records, grid_.shape);
      check_density(*contents_, records, grid_.shape);
    }
  }

  void plan_calibration(Dataset& dataset) {
    const auto share = [&](const Records& lines) -> const Records* {
      if (lines.empty()) return nullptr;
      const auto [entry, is_new] = shared_lines_.insert(lines);
      if (is_new) check_fit(*contents_, lines, grid_.shape);
      return &*entry;
    };
    std::map<std::uint16_t, const Records*> interleaved;
    for (const FrameKey& key : keys_) {
      if (!routing_.calibration.empty()) {
        calibrations_.push_back(share(calibration_lines(routing_, key)));
        continue;
      }
      const auto [entry, is_new] = interleaved.try_emplace(key[0]);
      if (is_new) entry->second = share(interleaved_lines(routing_, encoding_, key[0]));
      calibrations_.push_back(entry->second);
    }
    if (!interleaved.empty() && !shared_lines_.empty())
      dataset.notes.emplace_back(
          "the frames take turns over the centre of k-space, and their average feeds the maps");
  }

  [[nodiscard]] Index coils() const { return routing_.imaging.begin()->second.front()->coils; }

  /// Of the noise records that have the image's coils, or 0.
  [[nodiscard]] double dwell_time_of(const Records& noise) const {
    const auto found = std::ranges::find(noise, coils(), &Record::coils);
    return found != noise.end() ? (*found)->dwell_time : 0;
  }

  void read_noise(Dataset& dataset) {
    Array<Complex64> noise = gather_noise(*contents_, routing_.noise, coils(), dataset.notes);
    if (noise.empty()) return;
    noise_ = Loaded<Complex64>::own(std::move(noise));
    noise_dwell_time_ = dwell_time_of(routing_.noise);
  }

  /// Neighbouring frames share a reference scan, so the last one is kept.
  Loaded<Complex64> calibration(const Records* lines, const Execution& execution) {
    const std::scoped_lock lock(mutex_);
    if (lines != last_lines_) {
      last_lines_ = nullptr;
      last_calibration_ = {};
      last_calibration_ = Loaded<Complex64>::own(fill_cartesian(*contents_, *lines, grid_.shape, execution));
      last_lines_ = lines;
    }
    return last_calibration_;
  }

  std::shared_ptr<const Contents> contents_;
  ScanFiles files_;
  Routing routing_;
  Encoding encoding_;
  Grid grid_;
  std::optional<TrajectoryRule> rule_;
  std::vector<FrameKey> keys_;
  std::set<Records> shared_lines_;
  /// For each frame, one of `shared_lines_` or null.
  std::vector<const Records*> calibrations_;
  Loaded<Complex64> noise_;
  double noise_dwell_time_ = 0;
  CacheMutex mutex_;
  const Records* last_lines_ = nullptr;
  Loaded<Complex64> last_calibration_;
};

}  // namespace

Dataset read_dataset(const ScanFiles& files, const Execution& execution) {
  const auto contents = std::make_shared<const Contents>(read_contents(files, execution));
  if (contents->slices) return read_fastmri(contents, files);
  Dataset dataset;
  dataset.notes = contents->notes;
  dataset.layout.patient = contents->patient;
  dataset.layout.sequence = contents->sequence;
  dataset.layout.sequence.echo_times.clear();
  const auto reader = std::make_shared<FrameReader>(contents, files, dataset);
  dataset.cartesian = reader->cartesian();
  dataset.partial_fourier = reader->cartesian();
  dataset.frames = {reader->size(), [reader](Index index, const Execution& of_frame) {
                      return reader->read(index, of_frame);
                    }};
  return dataset;
}

}  // namespace lanewise::io::raw
