#pragma once

#include "io/matrix_market.hpp"
#include "lanewise/matrix_files.hpp"

namespace lanewise::io {

/// A grid of numbers, perhaps with columns of text, or else a list of elements as `print_csv` writes it.
StoredMatrix read_matrix_table(const Path& path, const MatrixFileOptions& options);

}  // namespace lanewise::io
