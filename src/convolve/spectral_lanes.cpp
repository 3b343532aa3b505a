#include "convolve/spectral.hpp"
#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
void execute(const Context& context, const convolve::MultiplySpectra<T>& job) {
  for_each_lane<T>(context, job.rows, job.length, [=] LANEWISE_HD(Index row, Index i, int active) {
    Complex<T>* spectrum = job.spectra + (row * job.length) + i;
    store(spectrum, load(spectrum, active) * load(job.factors + i, active), active);
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(convolve::MultiplySpectra<float>)
LANEWISE_EXPORT_KERNEL(convolve::MultiplySpectra<double>)

}  // namespace lanewise
