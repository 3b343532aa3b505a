// The formats of `read_systems`. What they give has not been through `validate`.
#pragma once

#include <charconv>

#include "io/file.hpp"
#include "lanewise/orbit_files.hpp"

namespace lanewise::orbits::files {

Systems read_table(const io::CsvTable& table, const Path& path, const ReadOptions& options,
                   const Execution& execution);

Systems read_npy(const Path& path, const ReadOptions& options, const Execution& execution);
Systems read_variables(const Path& path, const ReadOptions& options, const Execution& execution);

/// Adds a column or an array, with an angle turned into radians. It must have a unit.
void add_element(Elements& elements, ElementName name, std::string_view spelling, std::vector<double> values,
                 const ReadOptions& options);

inline constexpr std::string_view frame_choices = "jacobi, jacobi-wh, astrocentric or barycentric";

bool is_catalogue(const io::CsvTable& table);
Systems read_catalogue(const io::CsvTable& table, const Path& path, const ReadOptions& options,
                       const Execution& execution);

inline constexpr std::string_view swarm_signature = "SwarmDataFile";

Systems read_swarm(const Path& path);
void write_swarm(io::PendingFile& file, const Systems& systems, const Execution& execution);

/// Whether the text starts as TTVFast's files do, with three lines of one number and then one of six.
bool is_ttvfast(std::string_view start);
Systems read_ttvfast(const Path& path, const ReadOptions& options, const Execution& execution);

/// The first of these columns that the table has.
std::optional<int> find_any(const io::CsvTable& table, std::initializer_list<std::string_view> names);

/// Appends the shortest digits that read back as the same number.
template <class Number>
void append_number(std::string& text, Number number) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace lanewise::orbits::files
