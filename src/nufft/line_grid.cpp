#include "nufft/line_grid.hpp"

#include "lanes/dispatch.hpp"
#include "nufft/kernels.hpp"

namespace lanewise::nufft {
namespace {

/// Alternating signs move zero frequency to the middle of the grid.
template <class T>
std::vector<T> alternating(const std::vector<double>& scale) {
  std::vector<T> factors(scale.size());
  for (std::size_t n = 0; n < scale.size(); ++n)
    factors[n] = static_cast<T>((n + (scale.size() / 2)) % 2 == 0 ? scale[n] : -scale[n]);
  return factors;
}

}  // namespace

template <class T>
LineGrid<T>::LineGrid(const Context& context, const std::vector<double>& scale, Index cells)
    : cells_(cells),
      scale_(context, alternating<T>(scale)),
      transform_(context, {.shape = {cells}, .axes = {0}}) {}

template <class T>
void LineGrid<T>::transform(const Context& context, fft::Sign sign, Index batch, Complex<T>* grids) const {
  for (Index member = 0; member < batch; ++member)
    transform_.apply(context, sign, grids + (member * cells_), grids + (member * cells_));
}

template <class T>
void LineGrid<T>::to_grid(const Context& context, Index batch, const Complex<T>* images,
                          Complex<T>* grids) const {
  run(context, ResizeLines<T>{.lines = batch,
                              .from_length = scale_.size(),
                              .to_length = cells_,
                              .scale = scale_.data(),
                              .from = images,
                              .to = grids});
  transform(context, fft::Sign::minus, batch, grids);
}

template <class T>
void LineGrid<T>::to_image(const Context& context, Index batch, Complex<T>* grids, Complex<T>* images) const {
  transform(context, fft::Sign::plus, batch, grids);
  run(context, ResizeLines<T>{.lines = batch,
                              .from_length = cells_,
                              .to_length = scale_.size(),
                              .scale = scale_.data(),
                              .from = grids,
                              .to = images});
}

template class LineGrid<float>;
template class LineGrid<double>;

}  // namespace lanewise::nufft
