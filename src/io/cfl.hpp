#pragma once

#include "io/array_file.hpp"
#include "io/file.hpp"

namespace lanewise::io {

/// BART's numbering of dimensions.
namespace dimension {
constexpr int coil = 3;
constexpr int map_set = 4;
constexpr int contrast = 5;
constexpr int set = 6;
constexpr int repetition = 10;
constexpr int phase = 11;
constexpr int slice = 13;
constexpr int count = 16;
}  // namespace dimension

/// An array as a .cfl holds it.
struct CflArray {
  /// `dimension::count` lengths, first fastest.
  Shape dimensions;
  const Complex64* data = nullptr;
  /// Owns `data`, unless that is the caller's memory.
  Array<Complex64> copy;
};

/// The dimensions past the coil's that are longer than 1, descending.
std::vector<int> stacked_dimensions(const Shape& dimensions);
CflArray to_cfl_array(const Output& output, const Execution& execution);
/// With its axes in the order that a .cfl stores them, slowest first.
std::vector<int> cfl_axis_order(int rank, const Layout& layout);

ArrayFile read_cfl_header(const Path& path);
void write_cfl(const CflArray& array, const Facts& settings, PendingFile& data, PendingFile& header);

}  // namespace lanewise::io
