#include "lanewise/wavefront.hpp"

#include <nanobind/stl/filesystem.h>

#include <numeric>

#include "bindings.hpp"
#include "lanewise/sequence_files.hpp"

namespace lanewise::python {
namespace {

using Lengths = nb::ndarray<const Index, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Texts = std::vector<std::string>;
/// letters, scores
using Matrix = std::tuple<std::string, std::vector<int>>;
/// mode, matrix, gap_open, gap_extend
using Scoring = std::tuple<std::string, Matrix, int, int>;

template <class T>
Sequences<T> sequences(const View<const T>& values, const Lengths& lengths) {
  return {values, {lengths.data(), lengths.data() + lengths.size()}};
}

Pairing pairing(bool matched) {
  return matched ? Pairing::matched : Pairing::all;
}

Matrix to_tuple(const SubstitutionMatrix& matrix) {
  return {matrix.letters, matrix.scores};
}

auto to_tuple(const Alignment& found) {
  return std::tuple(found.score, found.x_begin, found.x_end, found.y_begin, found.y_end, found.operations,
                    found.cigar());
}

AlignOptions options_of(const Scoring& scoring, bool matched) {
  const auto& [mode, matrix, gap_open, gap_extend] = scoring;
  return {.mode = parse_align_mode(mode),
          .matrix = {.letters = std::get<0>(matrix), .scores = std::get<1>(matrix)},
          .gap_open = gap_open,
          .gap_extend = gap_extend,
          .pairing = pairing(matched)};
}

template <class T>
void warp(const View<const T>& xs, const Lengths& x_lengths, const View<const T>& ys,
          const Lengths& y_lengths, const View<T>& distances, std::optional<Index> radius, bool matched,
          const Execution& execution) {
  dtw(sequences(xs, x_lengths), sequences(ys, y_lengths), distances,
      {.radius = radius, .pairing = pairing(matched)}, execution);
}

auto warping_path(const View<const double>& x, const View<const double>& y, std::optional<Index> radius,
                  const Execution& execution) {
  const WarpingPath path = dtw_path(x, y, radius, execution);
  return std::tuple(path.distance,
                    to_array(View<const Index>(path.steps.front().data(), {std::ssize(path.steps), 2})));
}

Array<std::int32_t> edit_distances(const View<const char32_t>& xs, const Lengths& x_lengths,
                                   const View<const char32_t>& ys, const Lengths& y_lengths, bool matched,
                                   const Execution& execution) {
  Array<std::int32_t> distances =
      levenshtein(sequences(xs, x_lengths), sequences(ys, y_lengths), pairing(matched), execution);
  return xs.device.is_cuda() ? to_array(distances.view(), xs.device, execution) : std::move(distances);
}

/// The code points of a list's strings, end to end, and their lengths; nothing if it holds anything else.
std::optional<std::tuple<nb::bytes, nb::bytes>> code_points(const nb::list& texts) {
  std::vector<Index> lengths;
  lengths.reserve(texts.size());
  for (const nb::handle text : texts) {
    if (!nb::isinstance<nb::str>(text)) return std::nullopt;
    lengths.push_back(PyUnicode_GetLength(text.ptr()));
  }
  const Index size = std::reduce(lengths.begin(), lengths.end());
  const auto points = nb::steal<nb::bytes>(PyBytes_FromStringAndSize(nullptr, size * Index{sizeof(Py_UCS4)}));
  if (!points.is_valid()) throw nb::python_error();
  auto* to = reinterpret_cast<Py_UCS4*>(PyBytes_AsString(points.ptr()));
  for (const Index* length = lengths.data(); const nb::handle text : texts) {
    if (PyUnicode_KIND(text.ptr()) == PyUnicode_1BYTE_KIND) {
      std::copy_n(PyUnicode_1BYTE_DATA(text.ptr()), *length, to);
    } else {
      PyUnicode_AsUCS4(text.ptr(), to, *length, 0);
    }
    to += *length++;
  }
  return std::tuple(points, nb::bytes(lengths.data(), lengths.size() * sizeof(Index)));
}

/// A short cut for two strings, where making arrays of them would take longer than comparing them.
std::int32_t edit_distance(const nb::str& x, const nb::str& y, nb::handle execution) {
  using Points = std::unique_ptr<Py_UCS4, decltype(&PyMem_Free)>;
  const auto view_of = [](const nb::str& text, const Points& points) {
    if (!points) throw nb::python_error();
    return std::u32string_view(reinterpret_cast<const char32_t*>(points.get()),
                               PyUnicode_GetLength(text.ptr()));
  };
  const Points x_points(PyUnicode_AsUCS4Copy(x.ptr()), &PyMem_Free);
  const std::u32string_view first = view_of(x, x_points);
  const Points y_points(PyUnicode_AsUCS4Copy(y.ptr()), &PyMem_Free);
  const std::u32string_view second = view_of(y, y_points);
  // Words take less time than winning back the GIL.
  if (constexpr std::size_t longest = 256; first.size() + second.size() <= longest)
    return levenshtein(first, second);
  const auto how = nb::cast<Execution>(execution);
  const nb::gil_scoped_release released;
  return levenshtein(first, second, how);
}

auto edit_alignment(const View<const char32_t>& x, const View<const char32_t>& y,
                    const Execution& execution) {
  return to_tuple(levenshtein_alignment({x.data, x.data + x.size()}, {y.data, y.data + y.size()}, execution));
}

Array<std::int32_t> align_all(const Texts& xs, const std::optional<Texts>& ys, const Scoring& scoring,
                              bool matched, const Execution& execution) {
  return align(xs, ys ? *ys : xs, options_of(scoring, matched), execution);
}

std::int32_t score_pair(std::string x, std::string y, const Scoring& scoring, const Execution& execution) {
  return *align({std::move(x)}, {std::move(y)}, options_of(scoring, true), execution).data();
}

auto align_one(const std::string& x, const std::string& y, const Scoring& scoring,
               const Execution& execution) {
  return to_tuple(alignment(x, y, options_of(scoring, false), execution));
}

auto read_sequences(const io::Path& path, const std::string& column) {
  io::NamedTexts all = io::read_residues(path, column);
  return std::tuple(std::move(all.names), std::move(all.texts));
}

auto read_series(const io::Path& path, const std::optional<std::string>& layout, const Texts& columns) {
  io::SeriesFile file{.path = path, .columns = columns};
  if (layout) file.layout = io::parse_series_layout(*layout);
  const io::NamedSeries all = io::read_series(file);
  return std::tuple(to_array(Sequences<double>(all.series).values), all.series.lengths, all.names,
                    all.labels);
}

}  // namespace

void bind_wavefront(nb::module_& module) {
  module.def("dtw_float32", &warp<float>, WithoutGil());
  module.def("dtw_float64", &warp<double>, WithoutGil());
  module.def("dtw_path", &warping_path, WithoutGil());
  module.def("levenshtein", &edit_distances, WithoutGil());
  module.def("code_points", &code_points);
  module.def("edit_distance", &edit_distance);
  module.def("levenshtein_alignment", &edit_alignment, WithoutGil());
  module.def("align", &align_all, WithoutGil());
  module.def("score_pair", &score_pair, WithoutGil());
  module.def("alignment", &align_one, WithoutGil());
  module.def("substitution_matrix",
             [](const std::string& name) { return to_tuple(io::read_substitution_matrix(name)); });
  module.def("uniform_matrix",
             [](int match, int mismatch) { return to_tuple(SubstitutionMatrix::uniform(match, mismatch)); });
  module.def("read_sequences", &read_sequences, WithoutGil());
  module.def("read_series", &read_series, WithoutGil());
}

}  // namespace lanewise::python
