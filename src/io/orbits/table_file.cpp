#include "io/orbits/table_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/require.hpp"
#include "io/file.hpp"
#include "io/library_locks.hpp"
#include "io/module.hpp"

namespace lanewise::orbits::files {
namespace {

/// For holders of the lock.
const io::hdf5::Functions& module() {
  static const auto entry =
      io::module_function<decltype(lanewise_hdf5_tables)>("tables", "lanewise_hdf5_tables");
  return *entry();
}

/// A draft's name is fixed, so that the next run takes over one that a kill left behind.
Path draft_of(const Path& target) {
  return target.parent_path() / fmt::format(".{}.draft", target.filename().string());
}

}  // namespace

TableReader::TableReader(const Path& path) {
  const io::InputFile readable(path);
  const auto lock = io::lock_hdf5();
  module().open(path, contents_);
}

TableReader::~TableReader() {
  const auto lock = io::lock_hdf5();
  contents_.file.reset();
}

Shape TableReader::shape(std::string_view name) const {
  const auto found = contents_.tables.find(name);
  return found == contents_.tables.end() ? Shape{} : found->second.shape;
}

void TableReader::read(const Table& table, Index first, Index count, void* rows) const {
  const auto lock = io::lock_hdf5();
  if (count > 0) module().read(contents_, table, first, count, rows);
}

TableWriter::TableWriter(Path path, bool as_draft)
    : path_(std::move(path)),
      target_(io::writable_target(path_)),
      draft_(as_draft ? draft_of(target_) : Path()),
      file_(as_draft ? draft_ : target_, path_, as_draft ? std::optional<mode_t>(0666) : std::nullopt) {}

TableWriter::TableWriter(Path path) : TableWriter(std::move(path), false) {}

TableWriter::TableWriter(Path path, const Attributes& attributes, const std::vector<Table>& tables)
    : TableWriter(std::move(path), true) {
  // A private file stays private when it is replaced.
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) fchmod(file_.descriptor(), old.st_mode & 0777U);
  // HDF5 crashes on closing a file that it has failed to write, so a full disk or a limit on the size is met
  // here first. It frees this room again as it starts.
  constexpr Index structure_bytes = 1 << 18;
  errno = posix_fallocate(file_.descriptor(), 0, structure_bytes);
  file_.check(errno == 0);
  Index bytes = structure_bytes;
  for (const Table& table : tables) bytes += table.rows * table.row_bytes();
  file_.check(ftruncate(file_.descriptor(), bytes) == 0);
  const auto lock = io::lock_hdf5();
  module().create(draft_, attributes, tables, directory_);
}

TableWriter::~TableWriter() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

Index TableWriter::capacity(std::string_view table) const {
  const auto found = directory_.find(table);
  return found == directory_.end() || found->second.shape.empty() ? 0 : found->second.shape.front();
}

Index TableWriter::offset(std::string_view table) const {
  const auto found = directory_.find(table);
  require<FileError>(found != directory_.end() && found->second.offset >= 0,
                     "{}: another program has repacked {}, so the run cannot go on", path_.string(), table);
  return found->second.offset;
}

void TableWriter::write(std::string_view table, Index at, const void* from, Index bytes) const {
  if (bytes > 0) file_.write(offset(table) + at, from, bytes);
}

void TableWriter::read(std::string_view table, Index at, void* to, Index bytes) const {
  if (bytes > 0) file_.read(offset(table) + at, to, bytes);
}

void TableWriter::sync() const {
  file_.check(fdatasync(file_.descriptor()) == 0);
}

void TableWriter::publish() {
  sync();
  file_.check(rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

}  // namespace lanewise::orbits::files
