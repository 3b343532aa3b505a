#pragma once

#include <string>
#include <vector>

#include "io/ismrmrd/records.hpp"

namespace lanewise::io::ismrmrd {

/// Reads the XML header's encodings and nothing else, so no fact about the patient leaves the file.
std::vector<Encoding> parse_encodings(const std::string& xml, const Path& path);

}  // namespace lanewise::io::ismrmrd
