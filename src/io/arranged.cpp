#include "io/arranged.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "io/cfl.hpp"

namespace lanewise::io {
namespace {

template <class T>
Arranged<T> arrange_cfl(Loaded<T> loaded, Content content) {
  View<const T>& view = loaded.view;
  view.shape.resize(dimension::count, 1);
  view.strides.resize(dimension::count, 0);
  Layout layout{.content = content, .stack = stacked_dimensions(view.shape)};

  Shape of_samples = view.shape;
  if (content == Content::trajectory) of_samples.front() = 1;
  std::vector<int> inner = image_dimensions(of_samples);
  if (content == Content::kspace || content == Content::trajectory) {
    std::ranges::reverse(inner);  // samples stay in memory order, which needs no copy
  } else {
    layout.space = inner;
  }
  std::vector<int> axes = layout.stack;
  if (content != Content::trajectory) axes.push_back(dimension::coil);
  axes.insert(axes.end(), inner.begin(), inner.end());
  if (content == Content::trajectory) axes.push_back(0);
  view = view.with_axes(axes);
  return {std::move(loaded), std::move(layout)};
}

/// kx + i·ky as (*samples, 2).
template <class Real>
Loaded<Real> as_pairs(const Loaded<std::complex<Real>>& loaded) {
  const std::shared_ptr<void> memory(loaded.memory, loaded.memory->data());
  auto pairs = Loaded<Real>::own(Array<Real>(memory, {loaded.view.size(), 2}, Device::cpu()));
  pairs.view.shape = loaded.view.shape;
  pairs.view.strides = loaded.view.strides;
  for (Index& stride : pairs.view.strides) stride *= 2;
  pairs.view.shape.push_back(2);
  pairs.view.strides.push_back(1);
  return pairs;
}

bool counts_components(Index length) {
  return length == 2 || length == 3;
}

template <class Real>
Loaded<Real> read_npy_trajectory(const ArrayFile& file) {
  std::optional<Loaded<Real>> real = file.read_real<Real>();
  if (!real) return as_pairs(file.read_complex<Real>());
  View<const Real>& view = real->view;
  if (view.rank() >= 2 && counts_components(view.shape.back())) return *real;
  view = view.squeezed();
  if (view.rank() >= 2 && counts_components(view.shape.back())) return *real;
  require<FileError>(view.rank() >= 2 && counts_components(view.shape.front()),
                     "{}: is {}; expected a trajectory of shape (*samples, 2 or 3), or kx + i*ky",
                     file.path.string(), file.shape);
  std::ranges::rotate(view.shape, view.shape.begin() + 1);
  std::ranges::rotate(view.strides, view.strides.begin() + 1);
  return *real;
}

}  // namespace

std::vector<int> image_dimensions(Shape dimensions) {
  dimensions.resize(dimension::coil, 1);
  std::vector<int> found;
  for (int at = 0; at < dimension::coil; ++at) {
    if (dimensions[at] > 1) found.push_back(at);
  }
  if (found.empty()) found.push_back(1);
  return found;
}

template <class T>
View<const T> with_coils_first(View<const T> view, Format format, Content content) {
  if (format == Format::mat) {
    view = view.squeezed();
    // A first axis shorter than the last is the coils' all the same: such files come from Python.
    if (view.rank() >= 3 && view.shape.back() <= view.shape.front()) view = with_last_axis_first(view);
  }
  if (content == Content::kspace) return view;
  // One coil may go without its axis, but a 1 in front is the coil's even if an image of one axis is left.
  const bool one_coil = view.rank() <= 2 || view.shape.front() == 1;
  const bool several_images = view.squeezed().rank() > 3;
  return one_coil && !several_images ? with_new_axis(view.squeezed(), 0) : view.squeezed();
}

template <class Real>
Arranged<std::complex<Real>> read_arranged(const ArrayFile& file, Content content) {
  Loaded<std::complex<Real>> loaded = file.read_complex<Real>();
  if (content == Content::image) return {std::move(loaded), {}};
  if (file.format == Format::cfl) return arrange_cfl(std::move(loaded), content);
  loaded.view = with_coils_first(loaded.view, file.format, content);
  return {std::move(loaded), {.content = content}};
}

template <class Real>
Arranged<Real> read_arranged_trajectory(const ArrayFile& file) {
  if (file.format != Format::cfl) return {read_npy_trajectory<Real>(file), {.content = Content::trajectory}};
  const bool has_coils = std::ssize(file.shape) > dimension::coil && file.shape[dimension::coil] > 1;
  require<FileError>(counts_components(file.shape.front()) && !has_coils,
                     "{}: is {}; expected a trajectory of 3 x samples x shots", file.path.string(),
                     file.shape);
  std::optional<Loaded<Real>> real = file.read_real<Real>();
  if (!real) fail<FileError>("{}: has imaginary parts; expected a real trajectory", file.path.string());
  return arrange_cfl(std::move(*real), Content::trajectory);
}

bool is_planar(const View<const float>& trajectory) {
  if (trajectory.shape.back() == 2) return true;
  const Array<float> third = to_array(subview(trajectory.transposed(), 2).transposed());
  return std::all_of(third.data(), third.data() + third.size(), [](float kz) { return kz == 0; });
}

Content parse_content(std::string_view name) {
  constexpr std::array<std::string_view, 5> names{"image", "kspace", "cartesian", "trajectory", "maps"};
  const auto index = std::ranges::find(names, name) - names.begin();
  require(index < std::ssize(names), "content is '{}'; expected image, kspace, cartesian, trajectory or maps",
          name);
  return static_cast<Content>(index);
}

template <class Real>
Array<std::complex<Real>> read_array(const Path& path, Content content) {
  require(content != Content::trajectory, "a trajectory is real: read it with read_trajectory");
  return read_arranged<Real>(ArrayFile::open(path, content), content).row_major();
}

template <class Real>
Array<Real> read_real_array(const Path& path) {
  const std::optional<Loaded<Real>> real = ArrayFile::open(path).read_real<Real>();
  if (!real) fail<FileError>("{}: has imaginary parts; expected real numbers", path.string());
  return real->row_major();
}

template <class Real>
Array<Real> read_trajectory(const Path& path) {
  return read_arranged_trajectory<Real>(ArrayFile::open(path, Content::trajectory)).row_major();
}

Array<Complex64> read_image(const Path& path, const Shape& shape, const Layout& layout) {
  const ArrayFile file = ArrayFile::open(path);
  Array<Complex64> image(shape);
  View<Complex64> as_stored = image.view();
  if (file.format == Format::cfl) {
    as_stored = as_stored.with_axes(cfl_axis_order(as_stored.rank(), layout)).transposed();
  }
  as_stored = as_stored.squeezed();
  require<FileError>(View<const Complex64>(nullptr, file.shape).squeezed().shape == as_stored.shape,
                     "{}: is {}; expected an image of {}", file.path.string(), file.shape, as_stored.shape);
  copy_into(file.read_complex().view.squeezed(), as_stored);
  return image;
}

template View<const Complex64> with_coils_first(View<const Complex64>, Format, Content);
template Arranged<Complex64> read_arranged(const ArrayFile&, Content);
template Arranged<std::complex<double>> read_arranged(const ArrayFile&, Content);
template Arranged<float> read_arranged_trajectory(const ArrayFile&);
template Array<std::complex<float>> read_array(const Path&, Content);
template Array<std::complex<double>> read_array(const Path&, Content);
template Array<float> read_real_array(const Path&);
template Array<double> read_real_array(const Path&);
template Array<float> read_trajectory(const Path&);
template Array<double> read_trajectory(const Path&);

}  // namespace lanewise::io
