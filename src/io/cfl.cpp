#include "io/cfl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/settings.hpp"

namespace lanewise::io {
namespace {

constexpr std::string_view blanks = " \t\v\f";

bool is_comment(std::string_view line) {
  return line.at(line.find_first_not_of(blanks)) == '#';
}

/// The line after "# Dimensions", or else the first that is no comment.
std::string_view dimensions_line(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<std::string_view> lines = split(text, "\r\n");
  std::erase_if(lines, [](std::string_view line) { return split(line, blanks).empty(); });
  const auto title = std::ranges::find_if(lines, [](std::string_view line) {
    const auto words = split(line, "#: \t");
    return words.size() == 1 && lower_case(words.front()) == "dimensions";
  });
  const auto found =
      std::find_if_not(title == lines.end() ? lines.begin() : title + 1, lines.end(), is_comment);
  return found == lines.end() ? "" : found->substr(0, found->find('#'));
}

bool is_samples(Content content) {
  return content == Content::kspace || content == Content::trajectory;
}

/// The first axis that is neither stacked nor the coil's.
int first_inner_axis(const Layout& layout) {
  const bool has_coils = layout.content != Content::image && layout.content != Content::trajectory;
  return static_cast<int>(layout.stack.size()) + (has_coils ? 1 : 0);
}

Shape cfl_dimensions(const Shape& shape, const Layout& layout, const Path& path) {
  const int first = first_inner_axis(layout);
  const int inner = static_cast<int>(shape.size()) - first;
  const bool plain = layout.content == Content::image && layout.stack.empty();
  const int most = plain || is_samples(layout.content) ? dimension::count : 3;
  const int least = plain ? 0 : 1 + static_cast<int>(layout.content == Content::trajectory);
  require(inner >= least && inner <= most && (layout.space.empty() || std::ssize(layout.space) == inner),
          "{}: an array of shape {} has {} axes; expected {} to {}", path.string(), shape, shape.size(),
          first + least, first + most);

  Shape dimensions(dimension::count, 1);
  int above = dimension::count;
  for (int axis = 0; axis < first; ++axis) {
    const bool stacked = axis < std::ssize(layout.stack);
    const int at = stacked ? layout.stack[axis] : dimension::coil;
    require(!stacked || (at > dimension::coil && at < above), "stack dimensions must descend from 15 to 4");
    dimensions[at] = shape[axis];
    above = at;
  }
  if (!is_samples(layout.content)) {
    for (int axis = 0; axis < inner; ++axis) {
      dimensions.at(layout.space.empty() ? axis : layout.space[axis]) = shape[first + axis];
    }
    return dimensions;
  }
  Shape samples(shape.begin() + first, shape.end());
  if (layout.content == Content::trajectory) {
    require(samples.back() <= 3, "{}: the trajectory is {}; expected (*samples, 2 or 3)", path.string(),
            shape);
    dimensions[0] = 3;
    samples.pop_back();
  }
  dimensions[1] = samples.back();
  samples.pop_back();
  dimensions[2] = element_count(samples);
  return dimensions;
}

/// As complex64, with zeros after each run of `width` values, up to `padded_width`.
template <class T>
Array<Complex64> padded_copy(const View<const T>& view, Index width, Index padded_width,
                             const Execution& execution) {
  const Array<T> packed = to_array(view, Device::cpu(), execution);
  const Index rows = packed.size() / width;
  Array<Complex64> wide({rows, padded_width});
  for (Index row = 0; row < rows; ++row) {
    const T* const first = packed.data() + row * width;
    Complex64* const end = std::transform(first, first + width, wide.data() + row * padded_width,
                                          [](T value) { return static_cast<Complex64>(value); });
    std::fill_n(end, padded_width - width, Complex64{});
  }
  return wide;
}

}  // namespace

std::vector<int> stacked_dimensions(const Shape& dimensions) {
  std::vector<int> stack;
  for (int at = static_cast<int>(dimensions.size()) - 1; at > dimension::coil; --at) {
    if (dimensions[at] > 1) stack.push_back(at);
  }
  return stack;
}

std::vector<int> cfl_axis_order(int rank, const Layout& layout) {
  std::vector<int> axes(rank);
  std::ranges::iota(axes, 0);
  if (!is_samples(layout.content))
    std::reverse(axes.begin() + std::min(rank, first_inner_axis(layout)), axes.end());
  return axes;
}

CflArray to_cfl_array(const Output& output, const Execution& execution) {
  const auto arrange = [&]<class T>(const View<const T>& values) {
    require(values.size() > 0, "{}: an array of shape {} is empty", output.path.string(), values.shape);
    CflArray array;
    array.dimensions = cfl_dimensions(values.shape, output.layout, output.path);
    const View<const T> view = values.with_axes(cfl_axis_order(values.rank(), output.layout));
    if (output.layout.content == Content::trajectory) {
      array.copy = padded_copy(view, view.shape.back(), 3, execution);
    } else if constexpr (!std::is_same_v<T, Complex64>) {
      array.copy = padded_copy(view, view.size(), view.size(), execution);
    } else if (view.is_contiguous() && !view.device.is_cuda()) {
      array.data = view.data;
    } else {
      array.copy = to_array(view, Device::cpu(), execution);
    }
    if (array.data == nullptr) array.data = array.copy.data();
    return array;
  };
  return std::visit(arrange, output.values);
}

ArrayFile read_cfl_header(const Path& path) {
  const CflPair pair = cfl_pair(path);
  const std::string text = InputFile(pair.header).read_text(0, Index{1} << 20);
  require<FileError>(!text.contains('\0'), "{}: is binary or UTF-16; expected ASCII text",
                     pair.header.string());
  Shape shape;
  for (const std::string_view word : split(dimensions_line(text), blanks)) {
    const Index length = parse_length(word).value_or(0);
    require<FileError>(length > 0, "{}: dimension {} is '{}'; expected a positive whole number",
                       pair.header.string(), shape.size(), printable(word));
    shape.push_back(length);
  }
  require<FileError>(!shape.empty(), "{}: found no sizes; expected a line of them after '# Dimensions'",
                     pair.header.string());
  while (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  require<FileError>(shape.size() <= dimension::count, "{}: found {} dimensions; expected at most {}",
                     pair.header.string(), shape.size(), dimension::count);
  return {.format = Format::cfl,
          .path = pair.data,
          .shape = shape,
          .column_major = true,
          .bytes = ByteSource::of_file(pair.data)};
}

void write_cfl(const CflArray& array, const Facts& settings, PendingFile& data, PendingFile& header) {
  data.write(array.data, element_count(array.dimensions) * Index{sizeof(Complex64)});
  header.write(fmt::format("# Dimensions\n{} \n", fmt::join(array.dimensions, " ")));
  if (!settings.empty()) header.write(fmt::format("# Settings\n{}\n", one_line(settings)));
}

}  // namespace lanewise::io
