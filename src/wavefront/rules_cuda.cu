#include "wavefront/engine.hpp"
#include "wavefront/rules.hpp"
#include "wavefront/survey.hpp"

namespace lanewise {
namespace cuda {
namespace {

template <class T>
void survey(const Context& context, const wavefront::Survey<T>& job) {
  const Index threads = std::min<Index>(ceil_div<Index>(job.count, 16), 1 << 16);
  for_each(context, threads, [=] __device__(Index first) {
    unsigned long long largest = 0;
    for (Index i = first; i < job.count; i += threads) {
      largest = ::max(largest, static_cast<unsigned long long>(wavefront::magnitude_bits(job.values[i])));
    }
    atomicMax(job.largest, largest);
  });
}

void fill(const Context& context, const wavefront::FillScores& job) {
  for_each(context, job.count, [=] __device__(Index i) { job.scores[i] = job.value; });
}

}  // namespace
}  // namespace cuda

template <>
void run_on<Target::cuda>(const Context& context, const wavefront::Survey<float>& kernel) {
  cuda::survey(context, kernel);
}

template <>
void run_on<Target::cuda>(const Context& context, const wavefront::Survey<double>& kernel) {
  cuda::survey(context, kernel);
}

template <>
void run_on<Target::cuda>(const Context& context, const wavefront::FillScores& kernel) {
  cuda::fill(context, kernel);
}

LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::Warping<float>>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::Warping<double>>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::EditBits>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::AffineGrid<std::int16_t>>)
LANEWISE_EXPORT_KERNEL(wavefront::Sweep<wavefront::AffineList<std::int32_t>>)

}  // namespace lanewise
