#include "io/orbits/run_writer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "core/context.hpp"
#include "core/require.hpp"
#include "orbits/elements_rows.hpp"

namespace lanewise::orbits::files {
namespace {

void copy_table(const TableWriter& from, const TableWriter& to, const Table& table) {
  const Index bytes = table.rows * table.row_bytes();
  std::vector<char> block(std::min(bytes, block_bytes));
  for (Index at = 0; at < bytes; at += block_bytes) {
    from.read(table.name, at, block.data(), std::min(block_bytes, bytes - at));
    to.write(table.name, at, block.data(), std::min(block_bytes, bytes - at));
  }
}

struct Event {
  Index system;
  double time;
  Index status;
  std::array<std::int32_t, 2> bodies;
};

std::vector<Event> events_of(const Result& result) {
  std::vector<Event> events;
  for (Index system = 0; const Status status : result.status) {
    if (is_event(status)) {
      events.push_back(
          {system, result.ensemble.time_of(system), static_cast<Index>(status), result.event_bodies[system]});
    }
    ++system;
  }
  return events;
}

}  // namespace

Index sorting_key(Stream stream, const double* row, int bodies) {
  const Index body = stream == transit_stream ? std::bit_cast<std::array<std::int32_t, 2>>(row[1])[0] : 0;
  return std::bit_cast<Index>(row[0]) * bodies + body;
}

std::vector<Index> sorting_order(Stream stream, std::span<const double> rows, int bodies) {
  const Index words = stream_table(stream, 0, bodies).row_bytes() / 8;
  std::vector<std::pair<Index, Index>> keyed(rows.size() / words);
  for (Index row = 0; row < std::ssize(keyed); ++row)
    keyed[row] = {sorting_key(stream, &rows[row * words], bodies), row};
  std::ranges::sort(keyed);
  std::vector<Index> order(keyed.size());
  std::ranges::transform(keyed, order.begin(), &std::pair<Index, Index>::second);
  return order;
}

void Parcel::operator()(const char* name, const std::vector<std::string>& values, Rows /*rows*/,
                        const Shape& /*row*/) {
  Index width = 1;
  for (const std::string& text : values) width = std::max(width, std::ssize(text));
  std::string& padded = texts_.emplace_back();
  for (const std::string& text : values) padded.append(text).append(width - text.size(), '\0');
  add({name, 0, {{"", Type::text, {width}}}}, padded.data(), std::ssize(padded));
}

void Parcel::add(Table table, const void* data, Index bytes) {
  if (bytes == 0 && table.fields.size() == 1) return;
  if (Shape& row = table.fields.front().shape; !row.empty() && row.back() < 0)
    row.back() = bytes / (systems_ * -table.row_bytes());
  table.rows = bytes / table.row_bytes();
  tables_.push_back(std::move(table));
  data_.push_back(static_cast<const char*>(data));
}

std::unique_ptr<TableWriter> Parcel::draft(const Path& path, std::vector<Table> more) const {
  more.insert(more.end(), tables_.begin(), tables_.end());
  auto file = std::make_unique<TableWriter>(path, attributes, more);
  for (std::size_t i = 0; i < tables_.size(); ++i)
    file->write(tables_[i].name, 0, data_[i], tables_[i].rows * tables_[i].row_bytes());
  return file;
}

std::optional<std::string> Parcel::difference_from(const TableReader& file) const {
  const auto is_setting = [](std::string_view name) {
    return name != "finished" && name != "utilisation" && name != "device";
  };
  for (const auto& [ours, theirs] :
       {std::pair(&attributes, &file.attributes()), {&file.attributes(), &attributes}}) {
    for (const auto& [name, value] : *ours) {
      if (is_setting(name) && (!theirs->contains(name) || theirs->at(name) != value)) return name;
    }
  }
  for (const auto& [name, stored] : file.directory()) {
    const bool is_given = name.starts_with("input/") || name.starts_with("settings/");
    if (is_given && !std::ranges::contains(tables_, name, &Table::name)) return name;
  }
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    const Table& table = tables_[i];
    Shape shape = table.fields.front().shape;
    shape.insert(shape.begin(), table.rows);
    if (file.shape(table.name) != shape) return table.name;
    std::vector<char> stored(table.rows * table.row_bytes());
    file.read(table, 0, table.rows, stored.data());
    if (!std::equal(stored.begin(), stored.end(), data_[i])) return table.name;
  }
  return std::nullopt;
}

RunWriter::RunWriter(Path path, const Systems& systems, const std::vector<double>& until,
                     const Options& options)
    : path_(std::move(path)), ensemble_(&systems.ensemble), options_(&options), parcel_(ensemble_->systems) {
  parcel_.attributes = {{"format", std::string(format_name)},
                        {"version", format_version},
                        {"finished", 0.0},
                        {"G", ensemble_->gravity},
                        {"method", std::string(to_string(options.method))}};
  for_each_setting(options, [&](const char* name, std::optional<double> value) {
    if (value) parcel_.attributes[name] = *value;
  });
  for_each_input(systems, until, options, parcel_);
}

Table RunWriter::table(Stream stream, Index rows) const {
  return stream_table(stream, rows, ensemble_->bodies);
}

void RunWriter::claim() {
  if (std::error_code ignored; std::filesystem::exists(path_, ignored))
    file_ = std::make_unique<TableWriter>(path_);
}

std::optional<std::string> RunWriter::difference_from(const RunReader& earlier) const {
  return parcel_.difference_from(earlier.file());
}

void RunWriter::begin() {
  constexpr Index first_bytes = 4 << 20;
  const Index most_snapshots = ensemble_->systems * std::ssize(options_->snapshot_times);
  enlarge({std::min(most_snapshots, first_bytes / table(snapshot_stream, 0).row_bytes()),
           options_->transits ? first_bytes / Index{sizeof(Transit)} : 0},
          0);
}

void RunWriter::go_on_from(const RunReader& earlier) {
  file_->adopt(earlier.file().directory());
  commit_ = earlier.commit();
  rows_ = commit_.rows;
}

void RunWriter::enlarge(std::array<Index, 2> capacities, Index checkpoint_size) {
  auto larger = parcel_.draft(
      path_, {commit_table(), checkpoint_table(0, checkpoint_size), checkpoint_table(1, checkpoint_size),
              table(snapshot_stream, capacities[0]), table(transit_stream, capacities[1])});
  if (file_) {
    for (const Stream stream : {snapshot_stream, transit_stream})
      copy_table(*file_, *larger, table(stream, rows_.at(stream)));
    copy_table(*file_, *larger, checkpoint_table(commit_.slot, commit_.checkpoint_size));
  }
  larger->write(commit_table().name, 0, &commit_, sizeof(commit_));
  larger->publish();
  file_ = std::move(larger);
}

void RunWriter::append(Stream stream, const void* data, Index rows) {
  const Table kind = table(stream, 0);
  Index& filled = rows_.at(stream);
  if (filled + rows > file_->capacity(kind.name)) {
    // Room that is not yet written takes no space on the disk.
    std::array capacities{file_->capacity("snapshots"), file_->capacity("transits")};
    capacities.at(stream) = 8 * (filled + rows);
    enlarge(capacities, commit_.checkpoint_size);
  }
  file_->write(kind.name, filled * kind.row_bytes(), data, rows * kind.row_bytes());
  filled += rows;
}

void RunWriter::append(const Records& records) {
  const auto& [system, time, position, velocity] = records.snapshots;
  const Index state = 3 * Index{ensemble_->bodies};
  std::vector<double> rows;
  rows.reserve(system.size() * (2 + 2 * state));
  for (Index row = 0; row < std::ssize(system); ++row) {
    rows.insert(rows.end(), {std::bit_cast<double>(system[row]), time[row]});
    for (const auto* values : {&position, &velocity})
      rows.insert(rows.end(), values->begin() + row * state, values->begin() + (row + 1) * state);
  }
  append(snapshot_stream, rows.data(), std::ssize(system));
  append(transit_stream, records.transits.data(), std::ssize(records.transits));
}

void RunWriter::save(std::span<const double> checkpoint) {
  const Commit next{.rows = rows_, .slot = 1 - commit_.slot, .checkpoint_size = std::ssize(checkpoint)};
  const std::string slot = checkpoint_table(next.slot, 0).name;
  if (file_->capacity(slot) != next.checkpoint_size)
    enlarge({file_->capacity("snapshots"), file_->capacity("transits")}, next.checkpoint_size);
  file_->write(slot, 0, checkpoint.data(), static_cast<Index>(checkpoint.size_bytes()));
  file_->sync();
  file_->write(commit_table().name, 0, &next, sizeof(next));
  file_->sync();
  commit_ = next;
}

/// A counting sort, with the rows on the disk and only the counts in memory.
void RunWriter::copy_sorted(Stream stream, const TableWriter& to, const Execution& execution) const {
  const Table kind = table(stream, rows_.at(stream));
  if (kind.rows == 0) return;
  const Context context(execution, Device::cpu());
  const int bodies = ensemble_->bodies;
  const Index bytes = kind.row_bytes();
  const Index words = bytes / 8;
  std::vector<double> block;
  const auto for_each_block = [&](const auto& visit) {
    for (Index row = 0; row < kind.rows; row += std::ssize(block) / words) {
      block.resize(std::min(block_bytes / bytes, kind.rows - row) * words);
      file_->read(kind.name, row * bytes, block.data(), std::ssize(block) * 8);
      visit(std::ssize(block) / words);
      context.report("sorting", row, kind.rows);
    }
  };
  std::vector<Index> next(ensemble_->systems * bodies);
  for_each_block([&](Index rows) {
    for (Index row = 0; row < rows; ++row) ++next.at(sorting_key(stream, &block[row * words], bodies));
  });
  std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
  for_each_block([&](Index rows) {
    const std::vector<double> sorted = take_rows(block, rows, sorting_order(stream, block, bodies));
    const auto cursor = [&](Index row) -> Index& {
      return next[sorting_key(stream, &sorted[row * words], bodies)];
    };
    for (Index first = 0, end = 0; first < rows; first = end) {
      const Index place = cursor(first);
      while (end < rows && cursor(end) == place + end - first) ++cursor(end++);
      to.write(kind.name, place * bytes, &sorted[first * words], (end - first) * bytes);
    }
  });
}

void RunWriter::finish(const Result& result, const Execution& execution) {
  parcel_.attributes["finished"] = 1.0;
  parcel_.attributes["utilisation"] = result.utilisation;
  parcel_.attributes["device"] = to_string(result.device);
  for_each_result(result, *options_, parcel_);
  const std::vector<Event> events = events_of(result);
  parcel_.add({"events",
               0,
               {{"system", Type::int64},
                {"time", Type::float64},
                {"status", Type::int64},
                {"bodies", Type::int32, {2}}}},
              events.data(), std::ssize(events) * Index{sizeof(Event)});
  const auto last = parcel_.draft(path_, {table(snapshot_stream, rows_[0]), table(transit_stream, rows_[1])});
  for (const Stream stream : {snapshot_stream, transit_stream}) copy_sorted(stream, *last, execution);
  last->publish();
}

}  // namespace lanewise::orbits::files
