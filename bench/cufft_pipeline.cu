// Times one normal operator of 8 coils beside the pipeline that an expert would build on cuFFT: one kernel to
// multiply by the maps and pad, batched transforms, a real product, and one kernel to crop and sum the coils.
//
//   lanewise_bench_cufft DIMENSIONS LENGTH...
#include <cuda_runtime.h>
#include <cufft.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "lanewise/mri.hpp"
#include "lanewise/simulate.hpp"

namespace {

using namespace lanewise;

constexpr unsigned coils = 8;
constexpr unsigned block = 128;

void check(int status) {
  if (status != 0) throw std::runtime_error("CUDA or cuFFT failed with status " + std::to_string(status));
}

struct Sizes {
  unsigned depth, length, padded_depth, padded_length;

  [[nodiscard]] __host__ __device__ std::size_t pixels() const {
    return std::size_t{depth} * length * length;
  }
  [[nodiscard]] __host__ __device__ std::size_t cells() const {
    return std::size_t{padded_depth} * padded_length * padded_length;
  }
  [[nodiscard]] __device__ static unsigned x() { return (blockIdx.x * block) + threadIdx.x; }
  [[nodiscard]] __device__ std::size_t pixel() const {
    return (((std::size_t{blockIdx.z} * length) + blockIdx.y) * length) + x();
  }
  [[nodiscard]] __device__ std::size_t cell() const {
    return (((std::size_t{blockIdx.z} * padded_length) + blockIdx.y) * padded_length) + x();
  }
};

__global__ void pad(Sizes sizes, const float2* image, const float2* maps, float2* grids) {
  if (Sizes::x() >= sizes.padded_length) return;
  const bool inside = Sizes::x() < sizes.length && blockIdx.y < sizes.length && blockIdx.z < sizes.depth;
  for (unsigned coil = 0; coil < coils; ++coil) {
    grids[(coil * sizes.cells()) + sizes.cell()] =
        inside ? cuCmulf(image[sizes.pixel()], maps[(coil * sizes.pixels()) + sizes.pixel()]) : float2{};
  }
}

__global__ void multiply(Sizes sizes, const float* __restrict__ spectrum, float2* __restrict__ grids) {
  if (Sizes::x() >= sizes.padded_length) return;
  const float factor = spectrum[sizes.cell()];
  float2 values[coils];  // NOLINT(modernize-avoid-c-arrays)
  for (unsigned coil = 0; coil < coils; ++coil) values[coil] = grids[(coil * sizes.cells()) + sizes.cell()];
  for (unsigned coil = 0; coil < coils; ++coil) {
    grids[(coil * sizes.cells()) + sizes.cell()] = {values[coil].x * factor, values[coil].y * factor};
  }
}

__global__ void crop(Sizes sizes, const float2* grids, const float2* maps, float2* result) {
  if (Sizes::x() >= sizes.length) return;
  float2 sum{};
  for (unsigned coil = 0; coil < coils; ++coil) {
    sum = cuCfmaf(cuConjf(maps[(coil * sizes.pixels()) + sizes.pixel()]),
                  grids[(coil * sizes.cells()) + sizes.cell()], sum);
  }
  result[sizes.pixel()] = sum;
}

/// The median time of one call, from rounds of calls queued back to back.
template <class Work>
double seconds_per_call(int calls, const Work& work) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> milliseconds(5);
  work();
  for (float& elapsed : milliseconds) {
    check(cudaEventRecord(start));
    for (int call = 0; call < calls; ++call) work();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&elapsed, start, stop));
  }
  std::ranges::sort(milliseconds);
  return milliseconds[2] / 1e3 / calls;
}

void compare(int dimensions, int length) {
  const Device gpu = Device::cuda();
  const Shape shape(dimensions, length);
  const mri::Simulation data = mri::simulate({.shape = shape, .coils = coils, .shots = 400}, {.device = gpu});
  const Array<Complex64> image = to_array(data.image.view(), gpu);
  const Array<Complex64> maps = to_array(data.maps.view(), gpu);
  Array<Complex64> result(shape, gpu);
  const int calls = dimensions == 2 ? 200 : 3;
  const mri::Sense sense(data.trajectory, maps);
  const double ours = seconds_per_call(calls, [&] { sense.normal(image, result); });

  const auto n = static_cast<unsigned>(length);
  const Sizes sizes{.depth = dimensions == 3 ? n : 1,
                    .length = n,
                    .padded_depth = dimensions == 3 ? 2 * n : 1,
                    .padded_length = 2 * n};
  const auto cells = static_cast<Index>(sizes.cells());
  Array<Complex64> grids({coils, cells}, gpu);
  // Any non-zero values time alike.
  Array<float> spectrum({cells}, gpu);
  check(cudaMemset(spectrum.data(), 0x35, cells * sizeof(float)));
  std::vector<int> padded(dimensions, 2 * length);
  cufftHandle plan = 0;
  check(cufftPlanMany(&plan, dimensions, padded.data(), nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, coils));
  auto* grid = reinterpret_cast<float2*>(grids.data());
  const auto* map = reinterpret_cast<const float2*>(maps.data());
  const dim3 over_grid((sizes.padded_length + block - 1) / block, sizes.padded_length, sizes.padded_depth);
  const dim3 over_image((n + block - 1) / block, n, sizes.depth);
  const double peer = seconds_per_call(calls, [&] {
    pad<<<over_grid, block>>>(sizes, reinterpret_cast<const float2*>(image.data()), map, grid);
    check(cufftExecC2C(plan, grid, grid, CUFFT_FORWARD));
    multiply<<<over_grid, block>>>(sizes, spectrum.data(), grid);
    check(cufftExecC2C(plan, grid, grid, CUFFT_INVERSE));
    crop<<<over_image, block>>>(sizes, grid, map, reinterpret_cast<float2*>(result.data()));
  });
  check(cudaGetLastError());
  check(cufftDestroy(plan));
  std::printf("{\"size\": \"%s\", \"seconds\": %.4g, \"peer_seconds\": %.4g, \"ratio\": %.2f}\n",
              to_string(shape).c_str(), ours, peer, peer / ours);
}

}  // namespace

int main(int argc, char** argv) try {
  for (int i = 2; i < argc; ++i) compare(std::stoi(argv[1]), std::stoi(argv[i]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
