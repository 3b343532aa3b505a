#include <algorithm>

#include "core/require.hpp"
#include "io/raw.hpp"

namespace lanewise::io::raw {
namespace {

void check_record(const Contents& contents, const Record& record, const Record& first) {
  const auto check = [&]<class... Args>(bool condition, fmt::format_string<Args...> fault, Args&&... args) {
    if (condition) return;
    fail<FileError>("{}: acquisition {} {}", contents.path.string(), record.number,
                    fmt::format(fault, std::forward<Args>(args)...));
  };
  check(!record.compressed, "is compressed, which is not supported");
  check(record.coils > 0, "has no active coils");
  check(record.coils == first.coils, "has {} coils; expected {}, as in acquisition {}", record.coils,
        first.coils, first.number);
  check(record.kept_samples() > 0, "discards {} of its {} samples", record.discard_pre + record.discard_post,
        record.samples);
  check(record.encoding < std::ssize(contents.encodings), "refers to encoding {}, but the header has {}",
        record.encoding, contents.encodings.size());
  check(record.role == Role::calibration || record.encoding == first.encoding,
        "is in encoding {} and acquisition {} in encoding {}; only scans with one are supported",
        record.encoding, first.number, first.encoding);
}

/// Bipolar echoes are sound, since each image is read in one direction.
void check_directions(const Contents& contents, const Records& records, bool cartesian) {
  const auto reversed = std::ranges::find_if(records, &Record::reversed);
  if (reversed == records.end()) return;
  require<FileError>(cartesian,
                     "{}: acquisition {} is a reversed readout, which only a Cartesian scan may have",
                     contents.path.string(), (*reversed)->number);
  require<FileError>(
      std::ranges::all_of(records, &Record::reversed),
      "{}: acquisition {} is a reversed readout among forward ones, as in EPI; that needs ghost "
      "correction, which is not supported",
      contents.path.string(), (*reversed)->number);
}

/// Readouts with no line numbers would all be averaged into one line.
void check_lines_are_numbered(const Contents& contents, const Routing& routing, const Encoding& encoding) {
  const Record& first = *routing.imaging.begin()->second.front();
  const auto on_one_line = [&](const auto& frame) {
    return std::ranges::all_of(frame.second,
                               [&](const Record* record) { return record->step == first.step; });
  };
  require<FileError>(
      encoding.encoded.matrix[1] == 1 || !std::ranges::all_of(routing.imaging, on_one_line),
      "{}: all its readouts are numbered as one line, as in spectroscopy or a Pulseq sequence with no "
      "labels; an image needs their trajectory, with -t",
      contents.path.string());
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

}  // namespace

const Encoding& check_scan(const Contents& contents, Routing& routing) {
  const std::string name = contents.path.string();
  require<FileError>(!routing.imaging.empty(), "{}: none of its {} acquisitions is image data", name,
                     contents.records.size());
  const Record& first = *routing.imaging.begin()->second.front();
  check_record(contents, first, first);
  const Encoding& encoding = contents.encodings[first.encoding];
  require<FileError>(encoding.trajectory != "epi",
                     "{}: is an EPI scan; that needs ghost correction, which is not supported", name);
  require<FileError>(contents.unsupported.empty(), "{}: is {}, which is not supported", name,
                     contents.unsupported);
  keep_usable_calibration(contents, encoding, routing);
  for (const auto* frames : {&routing.imaging, &routing.calibration}) {
    for (const auto& [key, records] : *frames) {
      for (const Record* record : records) check_record(contents, *record, first);
      check_directions(contents, records, encoding.trajectory == "cartesian");
    }
  }
  if (encoding.trajectory == "cartesian") check_lines_are_numbered(contents, routing, encoding);
  return encoding;
}

}  // namespace lanewise::io::raw
