// A journal is a line that names it, and then entries with their sizes and checksums. The first says whose it
// is.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>

#include "core/require.hpp"
#include "io/format.hpp"
#include "lanewise/csv.hpp"
#include "lanewise/shared_recon.hpp"
#include "lanewise/version.hpp"

namespace lanewise::io {
namespace {

namespace fs = std::filesystem;

/// A change to what `SolvedJob` holds needs a new number.
constexpr std::string_view first_line = "lanewise frames 1\n";

struct EntryHeader {
  Index bytes = 0;
  std::uint64_t checksum = 0;
};

/// It starts from 1, so that the zeros which a power cut can leave are no entry.
std::uint64_t checksum_of(std::span<const char> entry) {
  return entry.empty() ? 1 : crc32_z(1, reinterpret_cast<const Bytef*>(entry.data()), entry.size());
}

std::string identity_of(const std::string& job, const std::vector<Path>& inputs) {
  std::string identity = fmt::format("{} {}", version(), job);
  for (const Path& input : inputs) {
    for (const Path& file : is_csv_name(input) ? std::vector{input} : files_of(input, input_format(input)))
      identity +=
          fmt::format(" {} {}", fs::file_size(file), fs::last_write_time(file).time_since_epoch().count());
  }
  return identity;
}

}  // namespace

Path Journal::beside(const Path& output) {
  const Path whole = fs::absolute(output).lexically_normal();
  return (whole.has_filename() ? output : whole.parent_path()).string() + ".unfinished";
}

Journal::Journal(Path path, const std::string& job, const std::vector<Path>& inputs)
    : path_(std::move(path)), file_(nullptr, std::fclose) {
  const std::string identity = identity_of(job, inputs);
  // It holds images, so it is no more open than any output could be.
  file_.reset(fdopen(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600), "r+"));
  check(file_ != nullptr);
  // A file system that has no locks gives another error.
  require<FileError>(flock(fileno(file_.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK,
                     "{}: another job is writing it", path_.string());
  std::string start(first_line.size(), '\0');
  start.resize(std::fread(start.data(), 1, start.size(), file_.get()));
  require<FileError>(first_line.starts_with(start),
                     "{}: is in the way, and holds no frames that this Lanewise can read", path_.string());
  end_ = std::ssize(first_line);
  const auto owner = read_entry();
  worth_keeping_ = owner && std::cmp_greater(fs::file_size(path_), end_);
  if (worth_keeping_) {
    require<FileError>(
        std::ranges::equal(*owner, identity),
        "{}: holds the finished frames of another command, or of input that has changed since; "
        "give that command again, remove the file, or choose another output",
        path_.string());
    return;
  }
  check(ftruncate(fileno(file_.get()), 0) == 0 && std::fseek(file_.get(), 0, SEEK_SET) == 0 &&
        std::fputs(std::string(first_line).c_str(), file_.get()) >= 0);
  end_ = std::ssize(first_line);
  write_entry(identity);
  is_new_ = true;
}

Journal::~Journal() {
  if (!worth_keeping_) unlink(path_.c_str());
}

void Journal::check(bool succeeded) const {
  if (!succeeded)
    fail<FileError>("{}: cannot write: {}", path_.string(), std::generic_category().message(errno));
}

std::optional<std::vector<char>> Journal::read_entry() {
  const Index room = static_cast<Index>(fs::file_size(path_)) - end_ - Index{sizeof(EntryHeader)};
  EntryHeader header;
  if (std::fseek(file_.get(), end_, SEEK_SET) != 0 ||
      std::fread(&header, sizeof(header), 1, file_.get()) != 1 || header.bytes < 0 || header.bytes > room)
    return std::nullopt;
  std::vector<char> entry(header.bytes);
  if (std::fread(entry.data(), 1, entry.size(), file_.get()) != entry.size() ||
      checksum_of(entry) != header.checksum)
    return std::nullopt;
  end_ += Index{sizeof(header)} + header.bytes;
  return entry;
}

void Journal::write_entry(std::span<const char> entry) {
  const EntryHeader header{.bytes = std::ssize(entry), .checksum = checksum_of(entry)};
  check(std::fseek(file_.get(), end_, SEEK_SET) == 0 &&
        std::fwrite(&header, sizeof(header), 1, file_.get()) == 1 &&
        std::fwrite(entry.data(), 1, entry.size(), file_.get()) == entry.size() &&
        std::fflush(file_.get()) == 0);
  end_ += Index{sizeof(header)} + header.bytes;
}

std::optional<std::vector<char>> Journal::read() {
  auto entry = read_entry();
  restored_ += entry ? 1 : 0;
  return entry;
}

void Journal::append(std::span<const char> entry) {
  write_entry(entry);
  worth_keeping_ = true;
}

}  // namespace lanewise::io
