// A journal is a line that names it, and then entries with their sizes and checksums. The first says whose it
// is.
#include <unistd.h>
#include <zlib.h>

#include "core/require.hpp"
#include "io/format.hpp"
#include "io/locked_file.hpp"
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
    : path_(std::move(path)) {
  const std::string identity = identity_of(job, inputs);
  // It holds images, so it is no more open than any output could be.
  file_ = std::make_unique<LockedFile>(path_, path_, 0600);
  std::string start(std::min(std::ssize(first_line), file_->size()), '\0');
  file_->read(0, start.data(), std::ssize(start));
  require<FileError>(first_line.starts_with(start),
                     "{}: is in the way, and holds no frames that this Lanewise can read", path_.string());
  end_ = std::ssize(first_line);
  const auto owner = read_entry();
  worth_keeping_ = owner && file_->size() > end_;
  if (worth_keeping_) {
    require<FileError>(
        std::ranges::equal(*owner, identity),
        "{}: holds the finished frames of another command, or of input that has changed since; "
        "give that command again, remove the file, or choose another output",
        path_.string());
    return;
  }
  file_->check(ftruncate(file_->descriptor(), 0) == 0);
  end_ = std::ssize(first_line);
  file_->write(0, first_line.data(), end_);
  write_entry(identity);
  is_new_ = true;
}

Journal::~Journal() {
  if (!worth_keeping_) unlink(path_.c_str());
}

std::optional<std::vector<char>> Journal::read_entry() {
  const Index room = file_->size() - end_ - Index{sizeof(EntryHeader)};
  if (room < 0) return std::nullopt;
  EntryHeader header;
  file_->read(end_, &header, sizeof(header));
  if (header.bytes < 0 || header.bytes > room) return std::nullopt;
  std::vector<char> entry(header.bytes);
  file_->read(end_ + Index{sizeof(header)}, entry.data(), header.bytes);
  if (checksum_of(entry) != header.checksum) return std::nullopt;
  end_ += Index{sizeof(header)} + header.bytes;
  return entry;
}

void Journal::write_entry(std::span<const char> entry) {
  const EntryHeader header{.bytes = std::ssize(entry), .checksum = checksum_of(entry)};
  file_->write(end_, &header, sizeof(header));
  file_->write(end_ + Index{sizeof(header)}, entry.data(), header.bytes);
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
