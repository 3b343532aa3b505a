#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "core/require.hpp"
#include "io/move_all.hpp"

namespace lanewise::io {
namespace {

[[noreturn]] void fail_with_errno(const Path& path, std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  fail<FileError>("{}: cannot {}: {}", path.string(), action, reason);
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_with_errno(path_, "open");
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    fail<FileError>("{}: is not a regular file", path_.string());
  }
  size_ = status.st_size;
}

InputFile::~InputFile() {
  ::close(descriptor_);
}

void InputFile::read(Index offset, void* to, Index bytes) const {
  const Index found = move_all(bytes, [&](Index done) {
    return pread(descriptor_, static_cast<char*>(to) + done, bytes - done, offset + done);
  });
  if (found < 0) fail_with_errno(path_, "read");
  require<FileError>(found >= bytes, "{}: is truncated: found {} bytes, expected {}", path_.string(),
                     offset + found, offset + bytes);
}

std::string InputFile::read_text(Index offset, Index bytes) const {
  std::string text(std::max<Index>(std::min(bytes, size_ - offset), 0), '\0');
  read(offset, text.data(), std::ssize(text));
  return text;
}

Path writable_target(const Path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  Path target = fs::weakly_canonical(fs::absolute(path, error), error);
  require<FileError>(!error, "{}: cannot write: {}", path.string(), error.message());
  require<FileError>(fs::is_directory(target.parent_path(), error), "{}: the folder {} does not exist",
                     path.string(), path.parent_path().string());
  if (access(target.parent_path().c_str(), W_OK | X_OK) != 0) fail_with_errno(path, "write");
  if (fs::exists(target, error)) {
    require<FileError>(fs::is_regular_file(target, error), "{}: is not a regular file", path.string());
    if (access(target.c_str(), W_OK) != 0) fail_with_errno(path, "write");
  }
  return target;
}

void Destinations::add(const Path& output, const Path& target) {
  require<FileError>(!std::ranges::contains(targets_, target), "{}: is named as an output twice",
                     output.string());
  targets_.push_back(target);
}

void Destinations::spare(const Path& input) const {
  for (const Path& target : targets_) {
    std::error_code absent;
    require<FileError>(!std::filesystem::equivalent(input, target, absent),
                       "{}: is an input, and an output would overwrite it", input.string());
  }
}

PendingFile::PendingFile(Path path) : path_(std::move(path)), target_(writable_target(path_)) {
  static std::atomic<unsigned> attempts;
  while (descriptor_ < 0) {
    temporary_ = target_.parent_path() / fmt::format(".lanewise-{}-{}", getpid(), attempts++);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) fail_with_errno(path_, "write");
  }
  // A private file stays private when it is replaced.
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode & 0777U);
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::write(const void* from, Index bytes) {
  const Index written = move_all(bytes, [&](Index done) {
    return ::write(descriptor_, static_cast<const char*>(from) + done, bytes - done);
  });
  if (written < bytes) fail_with_errno(path_, "write");
}

void PendingFile::close() {
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) fail_with_errno(path_, "write");
}

void PendingFile::commit() {
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno(path_, "write");
  temporary_.clear();
}

}  // namespace lanewise::io
