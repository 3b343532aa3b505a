#pragma once

#include <deque>

#include "io/orbits/run_reader.hpp"

namespace lanewise::orbits::files {

/// Attributes, and arrays that stay where their owners keep them.
class Parcel {
 public:
  Attributes attributes;

  template <class T>
  void operator()(const char* name, const std::vector<T>& values, Rows /*rows*/, const Shape& row) {
    add({name, 0, {{"", type_of<T>(), row}}}, values.data(), values.size() * sizeof(T));
  }
  void operator()(const char* name, const std::vector<std::string>& values, Rows rows, const Shape& row);
  /// Counts the table's rows, or, if its last length is −1, finds that length.
  void add(Table table, const void* data, Index bytes);

  explicit Parcel(Index systems) : systems_(systems) {}
  /// A draft with these arrays in it, and room for `more`.
  [[nodiscard]] std::unique_ptr<TableWriter> draft(const Path& path, std::vector<Table> more) const;
  /// The first thing that the file has otherwise, or nothing.
  [[nodiscard]] std::optional<std::string> difference_from(const TableReader& file) const;

 private:
  Index systems_;
  std::vector<Table> tables_;
  std::vector<const char*> data_;
  std::deque<std::string> texts_;
};

/// Keeps a run's file such that a kill at any moment leaves its last checkpoint, with the records made before
/// it. Records go into room that is laid out ahead; when that is full, a larger file takes this one's place.
class RunWriter {
 public:
  /// Its arguments must outlive it.
  RunWriter(Path path, const Systems& systems, const std::vector<double>& until, const Options& options);

  /// Locks the file, if there is one.
  void claim();
  [[nodiscard]] std::optional<std::string> difference_from(const RunReader& earlier) const;
  void begin();
  void go_on_from(const RunReader& earlier);
  void append(const Records& records);
  void save(std::span<const double> checkpoint);
  /// Replaces the file by one with the results, sorted records and no spare room.
  void finish(const Result& result, const Execution& execution);

 private:
  [[nodiscard]] Table table(Stream stream, Index rows) const;
  void append(Stream stream, const void* data, Index rows);
  void enlarge(std::array<Index, 2> capacities, Index checkpoint_size);
  void copy_sorted(Stream stream, const TableWriter& to, const Execution& execution) const;

  Path path_;
  const Ensemble* ensemble_;
  const Options* options_;
  Parcel parcel_;
  std::unique_ptr<TableWriter> file_;
  Commit commit_;
  /// Including those that no checkpoint vouches for yet.
  std::array<Index, 2> rows_{};
};

}  // namespace lanewise::orbits::files
