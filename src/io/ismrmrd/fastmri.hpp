#pragma once

#include "io/hdf5/hdf5_file.hpp"
#include "io/raw_scan.hpp"

namespace lanewise::io::raw {

bool is_fastmri(const hdf5::Hdf5File& file);
/// `file` must outlive the contents' slices.
void read_fastmri_header(const hdf5::Hdf5File& file, bool keep_patient, Contents& contents);

}  // namespace lanewise::io::raw
