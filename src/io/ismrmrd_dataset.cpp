#include <algorithm>

#include "core/require.hpp"
#include "io/ismrmrd.hpp"

namespace lanewise::io::ismrmrd {
namespace {

void check_record(const Contents& contents, const Record& record, const Record& first) {
  const auto check = [&]<class... Args>(bool condition, fmt::format_string<Args...> fault, Args&&... args) {
    if (condition) return;
    fail<FileError>("{}: acquisition {} {}", contents.path.string(), record.number,
                    fmt::format(fault, std::forward<Args>(args)...));
  };
  check(!record.reversed, "is a reversed readout, as in EPI or bipolar echoes; these are not supported");
  check(!record.compressed, "is compressed, which is not supported");
  check(record.coils > 0, "has no active coils");
  check(record.coils == first.coils, "has {} coils; expected {}, as in acquisition {}", record.coils,
        first.coils, first.number);
  check(std::ssize(record.data) == 2 * record.coils * record.samples,
        "holds {} values; expected {} coils x {} samples", record.data.size() / 2, record.coils,
        record.samples);
  check(record.kept_samples() > 0, "discards {} of its {} samples", record.discard_pre + record.discard_post,
        record.samples);
  check(record.encoding < std::ssize(contents.encodings), "refers to encoding {}, but the header has {}",
        record.encoding, contents.encodings.size());
  check(record.role == Role::calibration || record.encoding == first.encoding,
        "is in encoding {} and acquisition {} in encoding {}; only scans with one are supported",
        record.encoding, first.number, first.encoding);
}

/// Leaves out the calibration records that do not lie on the image's Cartesian grid.
void keep_usable_calibration(const Contents& contents, const Encoding& encoding, Routing& routing) {
  const auto is_unusable = [&](const Record* record) {
    if (encoding.trajectory != "cartesian") return true;
    if (record->encoding >= std::ssize(contents.encodings)) return false;  // refused by name later
    const Encoding& own = contents.encodings[record->encoding];
    return own.trajectory != "cartesian" || own.encoded.field_of_view != encoding.encoded.field_of_view;
  };
  for (auto& [key, records] : routing.calibration) {
    for (const Record* record : records) {
      if (record->role == Role::calibration && is_unusable(record))
        ++routing.left_out["off-grid calibration"];
    }
    std::erase_if(records, is_unusable);
  }
  std::erase_if(routing.calibration, [](const auto& entry) { return entry.second.empty(); });
}

bool has_several_partitions(const Routing& routing) {
  return std::ranges::any_of(routing.imaging, [](const auto& frame) {
    const Records& records = frame.second;
    return std::ranges::any_of(records,
                               [&](auto* record) { return record->step[1] != records.front()->step[1]; });
  });
}

/// Sets the dataset's stack and geometry, and returns its frames in order.
std::vector<FrameKey> stack_frames(const Routing& routing, const Grid& grid, const Path& path,
                                   Dataset& dataset) {
  Records slices;
  for (const auto& [key, records] : routing.imaging) {
    if (slices.empty() || slices.back()->frame[0] != key[0]) slices.push_back(records.front());
  }
  dataset.layout.geometry = place_slices(slices, grid, dataset.notes);

  std::string counts;
  for (int counter = 0; const auto& [name, dimension] : frame_counters) {
    const Index count = std::ssize(routing.values_of(counter++));
    if (count == 1) continue;
    dataset.stack.push_back(count);
    dataset.layout.stack.push_back(dimension);
    counts += fmt::format("{}{} {}s", counts.empty() ? "" : " x ", count, name);
  }
  require<FileError>(element_count(dataset.stack) == std::ssize(routing.imaging),
                     "{}: found {} images; expected {}, one for each of {}", path.string(),
                     routing.imaging.size(), element_count(dataset.stack), counts);
  if (!counts.empty()) dataset.notes.push_back(counts + " are stacked");

  std::vector<FrameKey> keys;
  for (const Record* slice : slices) {
    for (const auto& [key, records] : routing.imaging) {
      if (key[0] == slice->frame[0]) keys.push_back(key);
    }
  }
  return keys;
}

template <class T>
View<const T> keep(Dataset& dataset, Array<T> array) {
  const auto loaded = Loaded<T>::own(std::move(array));
  dataset.memory.push_back(loaded.memory);
  return loaded.view;
}

void add_cartesian_frames(const Contents& contents, const Routing& routing, const std::vector<FrameKey>& keys,
                          const Grid& grid, Dataset& dataset) {
  std::map<Records, View<const Complex64>> calibrations;  // frames share a reference scan
  for (const FrameKey& key : keys) {
    mri::Scan scan{.kspace = keep(dataset, fill_cartesian(contents, routing.imaging.at(key), grid.shape))};
    if (const Records lines = calibration_lines(routing, key); !lines.empty()) {
      const auto [entry, is_new] = calibrations.try_emplace(lines);
      if (is_new) entry->second = keep(dataset, fill_cartesian(contents, lines, grid.shape));
      scan.calibration = entry->second;
    }
    dataset.frames.push_back({.scan = scan});
  }
}

}  // namespace

Dataset read_dataset(const ScanFiles& files) {
  const Contents contents = read_contents(files.kspace);
  const std::string name = files.kspace.string();
  Routing routing = route(contents);
  require<FileError>(!routing.imaging.empty(), "{}: none of its {} acquisitions is image data", name,
                     contents.records.size());
  const Record& first = *routing.imaging.begin()->second.front();
  check_record(contents, first, first);
  const Encoding& encoding = contents.encodings[first.encoding];
  const bool cartesian = encoding.trajectory == "cartesian";
  require<FileError>(encoding.trajectory != "epi", "{}: is an EPI scan, which is not supported", name);
  require(!cartesian || !files.trajectory, "{}: is a Cartesian scan, which takes no trajectory", name);
  keep_usable_calibration(contents, encoding, routing);
  for (const auto* frames : {&routing.imaging, &routing.calibration}) {
    for (const auto& [key, records] : *frames) {
      for (const Record* record : records) check_record(contents, *record, first);
    }
  }

  Dataset dataset;
  if (!routing.left_out.empty()) dataset.notes.push_back("records left out: " + routing.left_out_summary());
  std::optional<TrajectoryRule> rule;
  int rank = encoding.encoded.matrix[2] > 1 ? 3 : 2;
  if (cartesian) {
    rank = has_several_partitions(routing) ? 3 : 2;
  } else if (!files.trajectory) {
    rule = trajectory_rule(contents, routing, files, dataset.notes);
    rank = rule->rank;
  }
  const Grid grid = choose_grid(encoding, rank, files);
  if (grid.crop != grid.shape) {
    dataset.crop = grid.crop;
    dataset.notes.push_back(fmt::format("oversampling is cropped, from {} to {}", grid.shape, grid.crop));
  }
  if (const Shape recon(encoding.recon.matrix.begin(), encoding.recon.matrix.begin() + rank);
      files.shape.empty() && grid.crop != recon) {
    dataset.notes.push_back(fmt::format("reconSpace is {}, but the image keeps the encoded voxels", recon));
  }
  const std::vector<FrameKey> keys = stack_frames(routing, grid, files.kspace, dataset);

  if (cartesian) {
    add_cartesian_frames(contents, routing, keys, grid, dataset);
    return dataset;
  }
  for (const FrameKey& key : keys) {
    Readouts readouts = gather_readouts(routing.imaging.at(key), rule);
    mri::Scan scan{.kspace = keep(dataset, std::move(readouts.kspace)),
                   .field_of_view = grid.field_of_view,
                   .shape = grid.shape};
    if (rule) scan.trajectory = keep(dataset, std::move(readouts.trajectory));
    dataset.frames.push_back({.scan = scan});
  }
  return dataset;
}

}  // namespace lanewise::io::ismrmrd
