#pragma once

#include <string>

#include "io/raw_scan.hpp"

namespace lanewise::io::raw {

/// Fills in what the XML header says. Unless asked for, no fact about the patient leaves the file.
void parse_header(const std::string& xml, bool keep_patient, Contents& contents);

}  // namespace lanewise::io::raw
