#include "io/locked_file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>

#include "core/require.hpp"
#include "io/move_all.hpp"

namespace lanewise::io {
namespace {

struct LockedDescriptors {
  std::mutex mutex;
  std::vector<int*> all;
};

LockedDescriptors& locked_descriptors() {
  static LockedDescriptors descriptors;
  return descriptors;
}

void close_in_child() {
  for (int* descriptor : locked_descriptors().all) close(std::exchange(*descriptor, -1));
  locked_descriptors().mutex.unlock();
}

[[maybe_unused]] const int closes_in_children = pthread_atfork(
    [] { locked_descriptors().mutex.lock(); }, [] { locked_descriptors().mutex.unlock(); }, close_in_child);

/// False if another writer holds the lock. A file system that has no locks gives another error.
bool set_lock(int descriptor, short type) {
  struct flock whole{};
  whole.l_type = type;
  return fcntl(descriptor, F_OFD_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

/// The writer before may have renamed or removed the file between our opening and locking it.
bool is_still_at(const Path& path, int descriptor) {
  struct stat named{};
  struct stat held{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &held) == 0 && named.st_ino == held.st_ino;
}

}  // namespace

LockedFile::LockedFile(const Path& path, Path name, std::optional<mode_t> mode) : name_(std::move(name)) {
  const std::scoped_lock lock(locked_descriptors().mutex);
  descriptor_ = open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | (mode ? O_CREAT : 0), mode.value_or(0));
  check(descriptor_ >= 0);
  if (!set_lock(descriptor_, F_WRLCK) || !is_still_at(path, descriptor_)) {
    close(descriptor_);
    fail<FileError>("{}: another run is writing it", name_.string());
  }
  locked_descriptors().all.push_back(&descriptor_);
}

LockedFile::~LockedFile() {
  const std::scoped_lock lock(locked_descriptors().mutex);
  std::erase(locked_descriptors().all, &descriptor_);
  // Closing is not enough while a child that has only just started still has its copy.
  set_lock(descriptor_, F_UNLCK);
  close(descriptor_);
}

Index LockedFile::size() const {
  struct stat status{};
  check(fstat(descriptor_, &status) == 0);
  return status.st_size;
}

void LockedFile::read(Index offset, void* to, Index bytes) const {
  const Index found = move_all(bytes, [&](Index done) {
    return pread(descriptor_, static_cast<char*>(to) + done, bytes - done, offset + done);
  });
  check(found >= 0);
  require<FileError>(found == bytes, "{}: is truncated", name_.string());
}

void LockedFile::write(Index offset, const void* from, Index bytes) const {
  const Index written = move_all(bytes, [&](Index done) {
    return pwrite(descriptor_, static_cast<const char*>(from) + done, bytes - done, offset + done);
  });
  check(written == bytes);
}

void LockedFile::check(bool succeeded) const {
  if (!succeeded)
    fail<FileError>("{}: cannot write: {}", name_.string(), std::generic_category().message(errno));
}

}  // namespace lanewise::io
