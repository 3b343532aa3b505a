#include <algorithm>
#include <deque>
#include <ranges>

#include "core/require.hpp"
#include "io/cfl.hpp"
#include "io/csv_writer.hpp"
#include "io/dicom.hpp"
#include "io/nifti.hpp"
#include "io/npy.hpp"
#include "io/png.hpp"
#include "lanewise/csv.hpp"
#include "lanewise/io.hpp"
#include "lanewise/matrix_files.hpp"

namespace lanewise::io {
namespace {

void write_pending(const Output& output, std::deque<PendingFile>& pending, std::deque<SeriesFolder>& folders,
                   const Execution& execution) {
  const Format format = output_format(output.path);
  if (format == Format::dicom) {
    write_dicom(Magnitudes(to_cfl_array(output, execution)), output, pending, folders, execution);
    return;
  }
  const std::vector<Path> paths = files_of(output.path, format);
  PendingFile& file = pending.emplace_back(paths.front());
  if (format == Format::npy) {
    write_npy(output, file, execution);
  } else if (format == Format::csv) {
    write_csv(output.values, [&](std::string_view text) { file.write(text); }, execution);
  } else if (format == Format::cfl) {
    write_cfl(to_cfl_array(output, execution), output.layout.settings, file,
              pending.emplace_back(paths.back()));
  } else if (const Magnitudes image(to_cfl_array(output, execution)); format == Format::png) {
    file.write(encode_png(image, output.layout));
  } else {
    write_nifti(image, output.layout, format == Format::nifti_gz, file);
  }
}

}  // namespace

void check_output_name(const Path& path) {
  output_format(path);
}

void check_outputs(const std::vector<Path>& outputs, const std::vector<Path>& inputs) {
  Destinations destinations;
  for (const Path& output : outputs) {
    const auto named = format_by_extension(output);
    const bool is_document = named == Format::svg || named == Format::html || is_matrix_market_name(output);
    const bool is_series = !is_document && output_format(output) == Format::dicom;
    for (const Path& file : is_document ? std::vector{output} : files_of(output, output_format(output))) {
      destinations.add(file, is_series ? writable_series(file) : writable_target(file));
    }
  }
  for (const Path& input : inputs) {
    const bool is_text = is_csv_name(input) || is_matrix_market_name(input);
    for (const Path& file : is_text ? std::vector{input} : files_of(input, input_format(input))) {
      const InputFile readable(file);
      destinations.spare(file);
    }
  }
}

void write(const std::vector<Output>& outputs, const Execution& execution) {
  write(outputs, {}, execution);
}

void write(const std::vector<Output>& outputs, const std::vector<Document>& documents,
           const Execution& execution) {
  std::vector<Path> paths(outputs.size());
  std::ranges::transform(outputs, paths.begin(), &Output::path);
  std::ranges::transform(documents, std::back_inserter(paths), &Document::path);
  check_outputs(paths);
  std::deque<SeriesFolder> folders;  // outlive the files in them
  std::deque<PendingFile> pending;
  for (const Document& document : documents) pending.emplace_back(document.path).write(document.bytes);
  for (Index done = 0; const Output& output : outputs) {
    write_pending(output, pending, folders, execution);
    if (execution.progress)
      execution.progress({.stage = "writing", .done = ++done, .total = std::ssize(outputs)});
  }
  for (PendingFile& file : pending) file.close();
  // A .hdr goes before its .cfl, whose renaming takes far longer, so that a kill hardly ever parts them.
  for (PendingFile& file : pending | std::views::reverse) file.commit();
  for (SeriesFolder& folder : folders) folder.commit();
}

}  // namespace lanewise::io
