// States and tables, written out.
#include <algorithm>
#include <cerrno>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/format.hpp"
#include "io/orbits/query.hpp"
#include "io/orbits/readers.hpp"

namespace lanewise::orbits {
namespace {

void append_cell(std::string& line, const std::string& text) {
  const bool is_formula =
      text.find_first_of("=+-@\t\r") == 0 && text.find_first_not_of("0123456789", 1) != std::string::npos;
  if (!is_formula && text.find_first_of(",;\"#\t\r\n") == std::string::npos) {
    line += text;
    return;
  }
  line += is_formula ? "\"'" : "\"";
  for (const char letter : text) line.append(letter == '"' ? 2 : 1, letter);
  line += '"';
}

template <class Number>
void append_cell(std::string& line, Number number) {
  if (std::is_floating_point_v<Number> && std::isnan(number)) {
    line += "nan";
  } else {
    files::append_number(line, number);
  }
}

void write_csv(const TableSource& source, const std::function<void(std::string_view)>& put) {
  bool has_header = false;
  source([&](const std::vector<Column>& columns) {
    std::string text;
    if (!std::exchange(has_header, true)) {
      for (const Column& column : columns) text += column.name + ',';
      text.back() = '\n';
    }
    const std::size_t rows =
        std::visit([](const auto& values) { return values.size(); }, columns.front().values);
    for (std::size_t row = 0; row < rows; ++row) {
      for (const Column& column : columns) {
        std::visit([&](const auto& values) { append_cell(text, values[row]); }, column.values);
        text += ',';
      }
      text.back() = '\n';
    }
    put(text);
  });
}

void write_npy(const Path& path, const Ensemble& ensemble, const Execution& execution) {
  Array<double> array({ensemble.systems, ensemble.bodies, ensemble.radius.empty() ? 7 : 8});
  double* to = array.data();
  for (std::size_t at = 0; at < ensemble.mass.size(); ++at) {
    *to++ = ensemble.mass[at];
    to = std::copy_n(&ensemble.position[3 * at], 3, to);
    to = std::copy_n(&ensemble.velocity[3 * at], 3, to);
    if (!ensemble.radius.empty()) *to++ = ensemble.radius[at];
  }
  io::write({{.path = path, .values = std::as_const(array).view()}}, execution);
}

}  // namespace

void print_table(const TableSource& source, std::FILE* stream) {
  write_csv(source, [&](std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0)
      fail<FileError>("cannot print the table: {}", std::generic_category().message(errno));
  });
}

void write_table(const Path& path, const TableSource& source) {
  io::PendingFile file(path);
  write_csv(source, [&](std::string_view text) { file.write(text); });
  file.close();
  file.commit();
}

void check_systems_name(const Path& path, const Ensemble& ensemble) {
  const std::string extension = lower_case(path.extension().string());
  require<FileError>(extension == ".csv" || extension == ".npy" || extension == ".txt",
                     "{}: cannot write states in this kind of file; expected .csv, .npy or Swarm-NG's .txt",
                     path.string());
  require<FileError>(ensemble.systems > 0, "{}: there are no systems to write", path.string());
  const bool is_ragged =
      std::ranges::any_of(ensemble.body_counts, [&](int count) { return count != ensemble.bodies; });
  require<FileError>(extension == ".csv" || !is_ragged,
                     "{}: this format cannot hold systems with differing numbers of bodies; write .csv",
                     path.string());
}

void write_systems(const Path& path, const Systems& systems, const Execution& execution) {
  check_systems_name(path, systems.ensemble);
  const auto format = io::format_by_extension(path);
  if (format == io::Format::npy) {
    write_npy(path, systems.ensemble, execution);
  } else if (format == io::Format::csv) {
    write_table(path, [&](const TableSink& sink) { files::tabulate_states(systems, sink, execution); });
  } else {
    io::PendingFile file(path);
    files::write_swarm(file, systems, execution);
    file.close();
    file.commit();
  }
}

void check_destinations(const std::vector<Path>& outputs, const std::vector<Path>& inputs) {
  io::Destinations destinations;
  for (const Path& output : outputs) destinations.add(output, io::writable_target(output));
  for (const Path& input : inputs) destinations.spare(input);
}

}  // namespace lanewise::orbits
