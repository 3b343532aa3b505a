#include <zlib.h>

#include <cmath>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "io/array_file.hpp"
#include "io/file.hpp"
#include "io/matrix_table.hpp"

namespace lanewise::io {
namespace {

/// zlib passes a file that is not compressed straight through.
std::string read_uncompressed(const Context& context, const Path& path) {
  constexpr Index block = Index{1} << 24;
  const Index size = InputFile(path).size();
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  require<FileError>(file != nullptr, "{}: cannot open", path.string());
  std::string text;
  for (Index length = 0, room = 0; length == std::ssize(text);) {
    if (length == room) {
      room = std::max(size + 1, 2 * length);
      require_memory(context, room, "reading " + path.string());
      text.reserve(room);
    }
    context.report("reading", gzoffset(file.get()), size);
    text.resize(std::min(room, length + block));
    const int count = gzread(file.get(), &text[length], text.size() - length);
    int error = Z_OK;
    const char* const why = gzerror(file.get(), &error);
    require<FileError>(error == Z_OK, "cannot read {}", why);
    length += count;
    if (length < std::ssize(text)) return std::move(text.erase(length));
  }
  return text;
}

StoredMatrix read_matrix_market(const Path& path, const Execution& execution) {
  const Context context(execution, Device::cpu());
  const std::string text = read_uncompressed(context, path);
  return parse_matrix_market(
      {.text = text,
       .name = path.string(),
       .require_bytes = [&](Index bytes) { require_memory(context, bytes, "reading " + path.string()); },
       .report = [&](Index done) { context.report("parsing", done, std::ssize(text)); }});
}

/// Fills elements of `parts` numbers each.
template <class Real>
void convert(const StoredMatrix& stored, const Path& path, Index parts, Real* to) {
  require<FileError>(parts >= stored.parts(), "{}: is complex; expected real numbers", path.string());
  for (const double number : stored.numbers) {
    const auto rounded = static_cast<Real>(number);
    if (!std::isfinite(rounded))
      fail<FileError>("{}: holds {}, which is too large for this precision", path.string(), number);
    *to++ = rounded;
    if (parts > stored.parts()) *to++ = 0;
  }
}

}  // namespace

bool is_matrix_market_name(const Path& path) {
  std::string name = lower_case(path.filename().string());
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with(".mtx") || name.ends_with(".mm");
}

MatrixFile::MatrixFile(const Path& path, const MatrixFileOptions& options, const Execution& execution)
    : path_(path) {
  if (is_matrix_market_name(path)) {
    stored_ = std::make_shared<StoredMatrix>(read_matrix_market(path, execution));
  } else if (is_csv_name(path)) {
    stored_ = std::make_shared<StoredMatrix>(read_matrix_table(path, options));
  } else {
    const auto format = format_by_extension(path);
    require<FileError>(
        format == Format::npy || format == Format::cfl,
        "{}: cannot read a matrix from this kind of file; expected .mtx, .mtx.gz, .npy, .cfl or .csv",
        path.string());
    const ArrayFile file = ArrayFile::open(path);
    stored_ = std::make_shared<StoredMatrix>(
        StoredMatrix{.shape = file.shape, .is_complex = file.type.is_complex()});
    is_text_ = false;
    is_double_ = holds_double_precision(path);
  }
}

const Shape& MatrixFile::shape() const {
  return stored_->shape;
}

bool MatrixFile::is_sparse() const {
  return !stored_->row_starts.empty();
}

bool MatrixFile::is_complex() const {
  return stored_->is_complex;
}

bool MatrixFile::is_double() const {
  return is_double_;
}

View<const Index> MatrixFile::row_starts() const {
  return {stored_->row_starts.data(), {std::ssize(stored_->row_starts)}};
}

View<const std::int32_t> MatrixFile::columns() const {
  return {stored_->columns.data(), {std::ssize(stored_->columns)}};
}

template <class T>
Array<T> MatrixFile::entries() const {
  using Real = decltype(std::real(T{}));
  Array<T> values({std::ssize(stored_->numbers) / stored_->parts()});
  convert(*stored_, path_, std::is_same_v<T, Real> ? 1 : 2, reinterpret_cast<Real*>(values.data()));
  return values;
}

template <class T>
Array<T> MatrixFile::dense() const {
  if (!is_text_) {
    if constexpr (std::is_floating_point_v<T>) {
      return read_real_array<T>(path_);
    } else {
      return ArrayFile::open(path_).read_complex<typename T::value_type>().row_major();
    }
  }
  const auto values = std::make_shared<Array<T>>(entries<T>());
  if (!is_sparse()) return {std::shared_ptr<void>(values, values->data()), shape(), Device::cpu()};
  Array<T> all(shape());
  std::fill_n(all.data(), all.size(), T{});
  for (Index row = 0; row < shape()[0]; ++row) {
    for (Index entry = stored_->row_starts[row]; entry < stored_->row_starts[row + 1]; ++entry)
      all.data()[(row * shape()[1]) + stored_->columns[entry]] = values->data()[entry];
  }
  return all;
}

template Array<float> MatrixFile::entries() const;
template Array<double> MatrixFile::entries() const;
template Array<std::complex<float>> MatrixFile::entries() const;
template Array<std::complex<double>> MatrixFile::entries() const;
template Array<float> MatrixFile::dense() const;
template Array<double> MatrixFile::dense() const;
template Array<std::complex<float>> MatrixFile::dense() const;
template Array<std::complex<double>> MatrixFile::dense() const;

Document to_matrix_market(const Values& values, const Path& path) {
  const auto print = [&]<class T>(const View<const T>& view) {
    require<FileError>(view.rank() == 1 || view.rank() == 2, "{}: cannot hold an array of shape {}; use .npy",
                       path.string(), view.shape);
    require(!view.device.is_cuda(), "{}: the array is on a GPU; expected it on the CPU", path.string());
    const Index columns = view.rank() == 2 ? view.shape[1] : 1;
    std::string text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                                   std::is_floating_point_v<T> ? "real" : "complex", view.shape[0], columns);
    for (Index column = 0; column < columns; ++column) {
      for (Index row = 0; row < view.shape[0]; ++row) {
        const T value = view.data[(row * view.strides[0]) + (column * view.strides.back())];
        text += std::is_floating_point_v<T> ? fmt::format("{}\n", std::real(value))
                                            : fmt::format("{} {}\n", std::real(value), std::imag(value));
      }
    }
    return text;
  };
  return {.path = path, .bytes = std::visit(print, values)};
}

Plot history_plot(const linalg::Report& report) {
  Plot plot{.x = {.label = "iteration"}, .y = {.label = "relative residual", .logarithmic = true}};
  for (const std::vector<double>& history : report.histories) {
    if (plot.lines.size() == Plot::most_lines) break;
    PlotLine& line = plot.lines.emplace_back();
    if (report.outcomes.size() > 1) line.label = fmt::format("system {}", plot.lines.size());
    line.y = history;
    while (line.x.size() < history.size()) line.x.push_back(static_cast<double>(line.x.size() + 1));
  }
  return plot;
}

Document history_table(const linalg::Report& report, const Path& path) {
  std::string text = "system,iteration,residual\n";
  for (std::size_t system = 0; system < report.histories.size(); ++system) {
    for (std::size_t i = 0; i < report.histories[system].size(); ++i)
      text += fmt::format("{},{},{}\n", system + 1, i + 1, report.histories[system][i]);
  }
  return {.path = path, .bytes = std::move(text)};
}

}  // namespace lanewise::io
