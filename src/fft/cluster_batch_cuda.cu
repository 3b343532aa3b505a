#include "fft/cluster_line.cuh"
#include "fft/gpu_batch.hpp"

namespace lanewise {
namespace cuda {
namespace {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
template <class Line, int resident>
__global__ void transform_in_clusters(const __grid_constant__ ClusterJob /*job*/) {}
#else
template <class Line, int resident>
__global__ void __cluster_dims__(Line::blocks, 1, 1) __launch_bounds__(Line::threads, resident)
    transform_in_clusters(const __grid_constant__ ClusterJob job) {
  Line::transform(job);
}
#endif

/// `resident` blocks share a multiprocessor, so that one's sums overlap another's loads.
template <class Line, int resident>
class ClusterBatch : public fft::GpuBatch<float> {
 public:
  /// Null if the lines have another length, or this card or its share of one cannot run the clusters.
  static std::unique_ptr<GpuBatch> make(const Context& context, const fft::BatchShape& shape,
                                        Index least_lines) {
    if (shape.lengths != Shape{Line::size} || shape.inner != 1 || shape.outer < least_lines) return nullptr;
    cudaFuncAttributes attributes{};
    gpu::check(cudaFuncGetAttributes(&attributes, kernel));
    // The layouts were chosen for sm_90's shared memory and cache.
    if (attributes.ptxVersion != 90 || attributes.binaryVersion != 90) return nullptr;
    gpu::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Line::shared_bytes));
    cudaLaunchConfig_t config{};
    config.gridDim = Line::blocks;
    config.blockDim = Line::threads;
    config.dynamicSmemBytes = Line::shared_bytes;
    int clusters = 0;
    if (cudaOccupancyMaxActiveClusters(&clusters, kernel, &config) != cudaSuccess) cudaGetLastError();
    return clusters > 0 ? std::make_unique<ClusterBatch>(context, shape.outer) : nullptr;
  }

  ClusterBatch(const Context& context, Index lines) : lines_(lines), twiddles_(context, Line::twiddles()) {}

  void apply(const Context& context, fft::Sign sign, const void* in, void* out, float scale) const override {
    const ClusterJob job{.in = static_cast<const Cfloat*>(in),
                         .out = static_cast<Cfloat*>(out),
                         .twiddles = twiddles_.data(),
                         .scale = scale,
                         .imaginary_sign = sign == fft::Sign::minus ? 1.0F : -1.0F,
                         .prefetch = reinterpret_cast<std::uintptr_t>(in) % 16 == 0};
    const LaunchShape shape{.blocks = static_cast<unsigned>(lines_ * Line::blocks),
                            .threads = Line::threads,
                            .shared_bytes = Line::shared_bytes};
    launch<transform_in_clusters<Line, resident>>(context, shape, job);
  }

 private:
  static constexpr auto kernel = transform_in_clusters<Line, resident>;

  Index lines_;
  Buffer<Cfloat> twiddles_;
};

}  // namespace
}  // namespace cuda

/// Shorter lines fit one block, and cuFFT is at the memory's limit there. It spreads a few of the longer ones
/// over more multiprocessors than a cluster has.
std::unique_ptr<fft::GpuBatch<float>> fft::make_cluster_batch(const Context& context,
                                                              const BatchShape& shape) {
  using cuda::ClusterBatch;
  using cuda::ClusterLine;
  auto batch = ClusterBatch<ClusterLine<8, 8, 4, 16>, 4>::make(context, shape, 1);            // 16,384 points
  if (!batch) batch = ClusterBatch<ClusterLine<16, 8, 8, 16>, 4>::make(context, shape, 1);    // 32,768
  if (!batch) batch = ClusterBatch<ClusterLine<16, 16, 8, 32>, 2>::make(context, shape, 16);  // 65,536
  if (!batch) batch = ClusterBatch<ClusterLine<32, 16, 8, 32>, 1>::make(context, shape, 16);  // 131,072
  return batch;
}

}  // namespace lanewise
