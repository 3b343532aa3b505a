#pragma once

#include "io/hdf5/tables.hpp"
#include "io/locked_file.hpp"
#include "lanewise/orbit_files.hpp"

namespace lanewise::orbits::files {

using io::hdf5::Attributes;
using io::hdf5::Table;

/// An HDF5 file, open for reading. HDF5 is loaded on first use.
class TableReader {
 public:
  explicit TableReader(const Path& path);
  TableReader(const TableReader&) = delete;
  TableReader(TableReader&&) = delete;
  TableReader& operator=(const TableReader&) = delete;
  TableReader& operator=(TableReader&&) = delete;
  ~TableReader();

  [[nodiscard]] const Attributes& attributes() const { return contents_.attributes; }
  [[nodiscard]] const io::hdf5::Directory& directory() const { return contents_.tables; }
  /// Empty if there is no such table.
  [[nodiscard]] Shape shape(std::string_view name) const;
  void read(const Table& table, Index first, Index count, void* rows) const;

 private:
  io::hdf5::Contents contents_;
};

/// An HDF5 file whose tables are read and written where they lie. HDF5's own structures never change once
/// they are written, so there is no moment at which a kill leaves them half updated.
class TableWriter {
 public:
  /// Opens a file that is there.
  explicit TableWriter(Path path);
  /// Makes a draft, under a hidden name beside `path`.
  TableWriter(Path path, const Attributes& attributes, const std::vector<Table>& tables);
  TableWriter(const TableWriter&) = delete;
  TableWriter(TableWriter&&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  TableWriter& operator=(TableWriter&&) = delete;
  ~TableWriter();

  void adopt(const io::hdf5::Directory& directory) { directory_ = directory; }
  [[nodiscard]] Index capacity(std::string_view table) const;
  /// Both count in bytes from the table's start.
  void write(std::string_view table, Index at, const void* from, Index bytes) const;
  void read(std::string_view table, Index at, void* to, Index bytes) const;
  /// Waits until the disk has what was written.
  void sync() const;
  /// Puts a draft in the place of whatever has its name.
  void publish();

 private:
  TableWriter(Path path, bool as_draft);
  [[nodiscard]] Index offset(std::string_view table) const;

  Path path_;
  Path target_;
  Path draft_;
  io::LockedFile file_;
  io::hdf5::Directory directory_;
};

}  // namespace lanewise::orbits::files
