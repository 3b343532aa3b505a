#include "io/orbits/run_reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "io/orbits/enabled.hpp"
#include "orbits/elements_rows.hpp"

namespace lanewise::orbits::files {
namespace {

bool names_itself_a_run(const TableReader& file) {
  const auto found = file.attributes().find("format");
  return found != file.attributes().end() &&
         found->second == Attributes::mapped_type(std::string(format_name));
}

/// Fills in the vectors of the format's lists.
class ArrayReader {
 public:
  ArrayReader(const TableReader& file, const Path& path, Index systems)
      : file_(&file), path_(&path), systems_(systems) {}

  template <class T>
  void operator()(const char* name, std::vector<T>& values, Rows rows, const Shape& row) const {
    const Table table = find(name, type_of<T>(), rows, row);
    values.resize(table.rows * table.row_bytes() / sizeof(T));
    file_->read(table, 0, table.rows, values.data());
  }

  void operator()(const char* name, std::vector<std::string>& values, Rows /*rows*/, const Shape& row) const {
    const Shape found = file_->shape(name);
    if (found.empty()) return;
    const Index count = systems_ * element_count(row);
    require<FileError>(found.size() == 2 && found[0] == count, "{}: is damaged: {} has shape {}",
                       path_->string(), name, found);
    std::string padded(element_count(found), '\0');
    file_->read({name, count, {{"", Type::text, {found[1]}}}}, 0, count, padded.data());
    for (Index index = 0; index < count; ++index) {
      const std::string_view text = std::string_view(padded).substr(index * found[1], found[1]);
      values.emplace_back(text.substr(0, text.find('\0')));
    }
  }

 private:
  [[nodiscard]] Table find(const char* name, Type type, Rows rows, Shape row) const {
    const Shape found = file_->shape(name);
    const Index count = found.empty() ? 0 : found.front();
    if (!row.empty() && row.back() < 0) row.back() = found.empty() ? 0 : found.back();
    const bool counted = count == systems_ || rows == Rows::any ||
                         (rows == Rows::each_or_none && count == 0) ||
                         (rows == Rows::each_or_one && count == 1);
    require<FileError>(counted && (found.empty() || Shape(found.begin() + 1, found.end()) == row),
                       "{}: is damaged: {} {}", path_->string(), name,
                       found.empty() ? "is missing" : fmt::format("has shape {}", found));
    const Execution execution;
    require_memory(Context(execution, Device::cpu()), element_count({count, element_count(row), 8}),
                   "reading " + path_->string());
    return {name, count, {{"", type, row}}};
  }

  const TableReader* file_;
  const Path* path_;
  Index systems_;
};

}  // namespace

bool RunReader::holds_run(const Path& path) try {
  return names_itself_a_run(TableReader(path));
} catch (const FileError&) {
  return false;
}

RunReader::RunReader(Path path) : path_(std::move(path)), file_(path_) {
  require<FileError>(names_itself_a_run(file_), "{}: is not a run file, as 'lanewise orbits run' writes",
                     path_.string());
  require<FileError>(number("version") == format_version,
                     "{}: has version {} of the format; this Lanewise reads version {}", path_.string(),
                     number("version"), format_version);
  const Shape shape = file_.shape("input/mass");
  check(shape.size() == 2 && shape[0] > 0 && shape[1] > 0 && shape[1] <= max_bodies, "input/mass");
  systems_ = shape[0];
  bodies_ = static_cast<int>(shape[1]);
  if (!is_finished()) file_.read(commit_table(), 0, 1, &commit_);
  for (const Stream stream : {snapshot_stream, transit_stream}) {
    const std::string name = stream_table(stream, 0, bodies_).name;
    const Shape room = file_.shape(name);
    check(room.size() == 1, name);
    if (is_finished()) commit_.rows.at(stream) = room[0];
    check(commit_.rows.at(stream) >= 0 && commit_.rows.at(stream) <= room[0], "commit");
  }
  check(commit_.checkpoint_size == 0 ||
            file_.shape(checkpoint_table(commit_.slot, 0).name) == Shape{commit_.checkpoint_size},
        "commit");
}

void RunReader::check(bool condition, std::string_view what) const {
  if (!condition) fail<FileError>("{}: is damaged: {} is missing or out of range", path_.string(), what);
}

double RunReader::number(std::string_view name) const {
  const auto found = file_.attributes().find(name);
  check(found != file_.attributes().end() && std::holds_alternative<double>(found->second), name);
  return std::get<double>(found->second);
}

std::string RunReader::text(std::string_view name) const {
  const auto found = file_.attributes().find(name);
  check(found != file_.attributes().end() && std::holds_alternative<std::string>(found->second), name);
  return std::get<std::string>(found->second);
}

Assignment RunReader::assignment() const {
  Assignment run;
  run.systems.ensemble = {.systems = systems_, .bodies = bodies_, .gravity = number("G")};
  run.options.method = parse_method(text("method"));
  for_each_setting(run.options, [&]<class T>(const char* name, T& value) {
    if (file_.attributes().contains(name)) value = static_cast<T>(number(name));
  });
  const ArrayReader read(file_, path_, systems_);
  for_each_input(run.systems, run.until, run.options, read);
  for (const int count : run.systems.ensemble.body_counts)
    check(count > 0 && count <= bodies_, "input/bodies");
  return run;
}

void RunReader::restore(Integration& integration) const {
  if (commit_.checkpoint_size == 0) return;
  std::vector<double> checkpoint(commit_.checkpoint_size);
  file_.read(checkpoint_table(commit_.slot, 0), 0, commit_.checkpoint_size, checkpoint.data());
  try {
    integration.restore(checkpoint);
  } catch (const InvalidArgument& error) {
    fail<FileError>("{}: {}", path_.string(), error.what());
  }
}

Outcome RunReader::outcome(const Execution& execution) const {
  Assignment run = assignment();
  if (!is_finished()) {
    const Enabled enabled(run.systems);
    Execution on_cpu = execution;
    on_cpu.device = Device::cpu();
    Integration integration(enabled.ensemble(), enabled.until(run.until), run.options, on_cpu);
    // A live run may by now be writing over the checkpoint that held when the file was opened.
    try {
      restore(integration);
    } catch (const FileError&) {
      RunReader(path_).restore(integration);
    }
    return enabled.outcome(integration.result(), run.options);
  }
  Outcome outcome{.result = {.ensemble = std::move(run.systems.ensemble),
                             .utilisation = number("utilisation"),
                             .device = parse_device(text("device")).value_or(Device::cpu())},
                  .labels = std::move(run.systems.labels),
                  .radial_velocity_times = run.options.radial_velocity_times};
  const ArrayReader read(file_, path_, systems_);
  for_each_result(outcome.result, run.options, read);
  for (const Status status : outcome.result.status)
    check(status <= Status::running || status == disabled, "results/status");
  mark_stopped(outcome);
  return outcome;
}

Records RunReader::unpack(Stream stream, std::span<const double> rows) const {
  Records records;
  if (stream == transit_stream) {
    records.transits.resize(rows.size_bytes() / sizeof(Transit));
    std::memcpy(static_cast<void*>(records.transits.data()), rows.data(), rows.size_bytes());
    for (const Transit& transit : records.transits)
      check(transit.body > 0 && transit.body < bodies_, "transits");
    return records;
  }
  const Index state = 3 * Index{bodies_};
  Snapshots& snapshots = records.snapshots;
  for (auto row = rows.begin(); row != rows.end(); row += 2 + 2 * state) {
    snapshots.system.push_back(std::bit_cast<Index>(row[0]));
    snapshots.time.push_back(row[1]);
    snapshots.position.insert(snapshots.position.end(), row + 2, row + 2 + state);
    snapshots.velocity.insert(snapshots.velocity.end(), row + 2 + state, row + 2 + 2 * state);
  }
  return records;
}

void RunReader::read_records(Stream stream, Index first, Index last,
                             const std::function<void(const Records&)>& sink,
                             const Execution& execution) const {
  const Table table = stream_table(stream, commit_.rows.at(stream), bodies_);
  const Index words = table.row_bytes() / 8;
  std::vector<double> block(words);
  const auto first_row_from = [&](Index system) {
    Index low = 0;
    for (Index high = table.rows; low < high;) {
      const Index middle = std::midpoint(low, high);
      file_.read(table, middle, 1, block.data());
      std::bit_cast<Index>(block[0]) < system ? low = middle + 1 : high = middle;
    }
    return low;
  };
  const bool sorted = is_finished();
  const Index begin = sorted ? first_row_from(first) : 0;
  const Index end = sorted ? first_row_from(last + 1) : table.rows;
  const Index step = block_bytes / 4 / table.row_bytes();
  const Context context(execution, Device::cpu());
  std::vector<double> kept;
  for (Index row = begin; row < end; row += step) {
    block.resize(std::min(step, end - row) * words);
    file_.read(table, row, std::ssize(block) / words, block.data());
    for (auto at = block.begin(); at != block.end(); at += words) {
      const auto system = std::bit_cast<Index>(*at);
      check(system >= 0 && system < systems_, table.name);
      if (system >= first && system <= last) kept.insert(kept.end(), at, at + words);
    }
    if (sorted) sink(unpack(stream, std::exchange(kept, {})));
    context.report("reading", row - begin, end - begin);
  }
  if (kept.empty()) return;
  const Index count = std::ssize(kept) / words;
  sink(unpack(stream, take_rows(kept, count, sorting_order(stream, kept, bodies_))));
}

}  // namespace lanewise::orbits::files
