// What `lanewise sort` reads and writes: arrays that keep the type that their file gave them.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "lanewise/csv.hpp"
#include "lanewise/io.hpp"

namespace lanewise::io {

/// Integers or floating-point numbers of 4 or 8 bytes, on the CPU.
struct Numbers {
  /// NumPy's letter: i, u or f.
  char kind = 'f';
  int bytes = 8;
  View<void> view;
  std::shared_ptr<void> memory;

  /// Row-major, and not initialised.
  static Numbers allocate(char kind, int bytes, const Shape& shape);
};

/// A .npy file, whose narrower types become 32 bits wide, or a table. A table is (row, column), or has one
/// axis if it is one column. It holds int64 if every cell is a whole number, and otherwise float64, in which
/// nan and inf are numbers. `columns` chooses some, by name or by number from 1.
Numbers read_numbers(const Path& path, const std::vector<std::string>& columns = {},
                     const CsvOptions& options = {});
/// Whole numbers along one axis.
Array<Index> read_offsets(const Path& path, const CsvOptions& options = {});

/// Throws unless the name ends in .npy or .csv.
void check_numbers_name(const Path& path);
/// Of row-major numbers. A .csv has no header, and a line for each row along the last axis, or for each
/// element if there is only one axis.
Document numbers_document(const Path& path, const Numbers& numbers);
/// Prints what a .csv holds.
void print_numbers(const Numbers& numbers, std::FILE* stream);

}  // namespace lanewise::io
