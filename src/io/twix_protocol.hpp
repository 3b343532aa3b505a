#pragma once

#include <map>
#include <string>
#include <string_view>

#include "io/raw_scan.hpp"

namespace lanewise::io::raw {

/// The text before a twix measurement's readouts. It names the patient, so none of it is quoted in messages.
class Protocol {
 public:
  /// `header` is the measurement's, from its first byte.
  Protocol(std::string header, Path path);

  /// Sets the encoding, the sequence and what is unsupported. The records must be in place.
  void describe_scan(const ScanFiles& files, Contents& contents) const;
  [[nodiscard]] Patient patient() const;
  /// "syngo MR XA30"
  [[nodiscard]] std::string software() const;
  /// In seconds.
  [[nodiscard]] double dwell_time(int contrast) const;
  /// What is added to the readouts' positions for the table's, in millimetres.
  [[nodiscard]] Vector3 table_offset() const;
  /// For each channel, the factor that makes up for its lower gain. Empty if they are not listed.
  [[nodiscard]] std::vector<Complex64> gain_corrections() const;

 private:
  /// From the list of `key = value`, which leaves out every zero.
  [[nodiscard]] double setting(const std::string& key, double absent = 0) const;
  /// A setting that counts voxels.
  [[nodiscard]] Index length(const std::string& key, Index absent) const;
  /// The first value of a `<ParamKind."name"> { value }`.
  [[nodiscard]] std::string_view parameter(std::string_view name) const;
  [[nodiscard]] Encoding encoding(const Contents& contents, bool cartesian) const;
  [[nodiscard]] std::string unsupported(bool cartesian) const;

  std::string header_;
  Path path_;
  std::map<std::string, double> settings_;
};

}  // namespace lanewise::io::raw
