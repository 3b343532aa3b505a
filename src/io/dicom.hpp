#pragma once

#include <deque>
#include <span>

#include "io/file.hpp"
#include "io/magnitudes.hpp"

namespace lanewise::io {

/// The folder of a series, which is made if it is absent. Unless committed, a new one is removed again.
class SeriesFolder {
 public:
  SeriesFolder(Path path, Index images);
  SeriesFolder(const SeriesFolder&) = delete;
  SeriesFolder(SeriesFolder&&) = delete;
  SeriesFolder& operator=(const SeriesFolder&) = delete;
  SeriesFolder& operator=(SeriesFolder&&) = delete;
  ~SeriesFolder();

  /// Counted from 1.
  [[nodiscard]] Path image(Index number) const;
  /// Removes what is left of an earlier, longer series of ours.
  void commit();

 private:
  Path path_;
  Index images_;
  bool is_new_ = false;
};

/// As `writable_target`, for a name that may be a folder's.
Path writable_series(const Path& path);

/// MR images: one file if the name ends in .dcm and there is one plane, and otherwise a folder of them.
void write_dicom(const Magnitudes& image, const Output& output, std::deque<PendingFile>& pending,
                 std::deque<SeriesFolder>& folders, const Execution& execution);

}  // namespace lanewise::io

/// The module's entry point. `attributes` are named by DICOM's keywords, as `Sequence/Keyword` within a
/// sequence of one item.
extern "C" void lanewise_encode_dicom(const lanewise::io::Facts& attributes,
                                      std::span<const std::uint16_t> pixels, std::string& bytes);
