#include <zip.h>

#include <limits>

#include "core/require.hpp"
#include "io/variables.hpp"

namespace lanewise::io {
namespace {

std::shared_ptr<zip_t> open_archive(const Path& file) {
  int code = 0;
  if (zip_t* const archive = zip_open(file.c_str(), ZIP_RDONLY, &code)) return {archive, zip_discard};
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail<FileError>("{}: cannot be read: {}; expected a whole archive, as numpy.savez writes it", file.string(),
                  reason);
}

void list_members(const Path& file, std::vector<ZipMember>& members) {
  const auto archive = open_archive(file);
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive.get(), index, 0, &status) != 0)
      fail<FileError>("{}: is damaged: {}", file.string(), zip_strerror(archive.get()));
    const zip_uint64_t bytes = std::min<zip_uint64_t>(status.size, std::numeric_limits<Index>::max());
    members.push_back({.name = status.name, .bytes = static_cast<Index>(bytes)});
  }
}

ReadBytes open_member(const Path& file, const ZipMember& member) {
  const auto archive = open_archive(file);
  zip_file_t* const opened = zip_fopen(archive.get(), member.name.c_str(), 0);
  if (opened == nullptr) fail<FileError>("{}: is damaged: {}", file.string(), zip_strerror(archive.get()));
  const std::shared_ptr<zip_file_t> stream(opened, [archive](zip_file_t* done) { zip_fclose(done); });
  return [file, stream, left = member.bytes](void* to, Index bytes) mutable {
    bool whole = zip_fread(stream.get(), to, bytes) == bytes;
    left -= bytes;
    // The checksum is compared only by a read past the end.
    if (char beyond = 0; whole && left == 0) whole = zip_fread(stream.get(), &beyond, 1) == 0;
    if (whole) return;
    zip_error_t* const error = zip_file_get_error(stream.get());
    fail<FileError>("{}: is damaged: {}", file.string(),
                    zip_error_code_zip(error) == ZIP_ER_OK ? "an array is not as long as it claims"
                                                           : zip_error_strerror(error));
  };
}

}  // namespace
}  // namespace lanewise::io

[[gnu::visibility("default")]] void lanewise_list_zip(const lanewise::io::Path& file,
                                                      std::vector<lanewise::io::ZipMember>& members) {
  lanewise::io::list_members(file, members);
}

[[gnu::visibility("default")]] void lanewise_open_zip(const lanewise::io::Path& file,
                                                      const lanewise::io::ZipMember& member,
                                                      lanewise::io::ReadBytes& read) {
  read = lanewise::io::open_member(file, member);
}
