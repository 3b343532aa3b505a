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

/// Repeats `pread` or `pwrite` until all the bytes have moved.
template <class Move, class Byte>
bool move_all(Move move, int descriptor, Byte* memory, Index bytes, Index offset) {
  for (Index done = 0; done < bytes;) {
    const Index count = move(descriptor, memory + done, bytes - done, offset + done);
    if (count == 0) errno = EIO;
    if (count <= 0 && errno != EINTR) return false;
    done += std::max<Index>(count, 0);
  }
  return true;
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
    : path_(std::move(path)), target_(io::writable_target(path_)) {
  // A draft's name is fixed, so that the next run takes over one that a kill left behind.
  const Path draft = target_.parent_path() / fmt::format(".{}.draft", target_.filename().string());
  descriptor_ = open((as_draft ? draft : target_).c_str(),
                     O_RDWR | O_CLOEXEC | O_NOFOLLOW | (as_draft ? O_CREAT : 0), 0666);
  check(descriptor_ >= 0);
  struct flock whole{};
  whole.l_type = F_WRLCK;
  // A file system that has no locks gives another error.
  if (fcntl(descriptor_, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES)) {
    close(descriptor_);
    fail<FileError>("{}: another run is writing it", path_.string());
  }
  if (as_draft) draft_ = draft;
}

TableWriter::TableWriter(Path path) : TableWriter(std::move(path), false) {}

TableWriter::TableWriter(Path path, const Attributes& attributes, const std::vector<Table>& tables)
    : TableWriter(std::move(path), true) {
  // A private file stays private when it is replaced.
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode & 0777U);
  // HDF5 crashes on closing a file that it has failed to write, so a full disk or a limit on the size is met
  // here first. It frees this room again as it starts.
  constexpr Index structure_bytes = 1 << 18;
  errno = posix_fallocate(descriptor_, 0, structure_bytes);
  check(errno == 0);
  Index bytes = structure_bytes;
  for (const Table& table : tables) bytes += table.rows * table.row_bytes();
  check(ftruncate(descriptor_, bytes) == 0);
  const auto lock = io::lock_hdf5();
  module().create(draft_, attributes, tables, directory_);
}

TableWriter::~TableWriter() {
  if (!draft_.empty()) unlink(draft_.c_str());
  close(descriptor_);
}

void TableWriter::check(bool succeeded) const {
  if (!succeeded)
    fail<FileError>("{}: cannot write: {}", path_.string(), std::generic_category().message(errno));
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
  if (bytes > 0)
    check(move_all(pwrite, descriptor_, static_cast<const char*>(from), bytes, offset(table) + at));
}

void TableWriter::read(std::string_view table, Index at, void* to, Index bytes) const {
  if (bytes > 0) check(move_all(pread, descriptor_, static_cast<char*>(to), bytes, offset(table) + at));
}

void TableWriter::sync() const {
  check(fdatasync(descriptor_) == 0);
}

void TableWriter::publish() {
  sync();
  check(rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

}  // namespace lanewise::orbits::files
