// CUB's segmented sort of float32: lanewise_bench_sorting KEYS LENGTH...
// A negative length stands for lengths that are spread evenly from 1 up to it.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/device/device_segmented_sort.cuh>
#include <random>
#include <string>
#include <vector>

#include "core/cuda_check.cuh"
#include "lanewise/array.hpp"

namespace {

using lanewise::Array;
using lanewise::Device;
using lanewise::View;
using lanewise::gpu::check;

template <class T>
Array<T> on_gpu(const std::vector<T>& values) {
  return lanewise::to_array(View(values.data(), {std::ssize(values)}), Device::cuda());
}

std::vector<int> offsets_for(int size, int length) {
  std::minstd_rand random;
  std::vector<int> offsets{0};
  while (offsets.back() + std::abs(length) <= size)
    offsets.push_back(offsets.back() + (length > 0 ? length : 1 + static_cast<int>(random() % -length)));
  return offsets;
}

double least_seconds(const Array<float>& keys, Array<float>& sorted, const std::vector<int>& offsets) {
  const Array<int> starts = on_gpu(offsets);
  std::size_t bytes = 0;
  const auto sort = [&](void* workspace) {
    check(cub::DeviceSegmentedSort::SortKeys(workspace, bytes, keys.data(), sorted.data(), offsets.back(),
                                             std::ssize(offsets) - 1, starts.data(), starts.data() + 1));
    check(cudaDeviceSynchronize());
  };
  sort(nullptr);
  Array<char> workspace({static_cast<lanewise::Index>(bytes)}, Device::cuda());
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    sort(workspace.data());
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int size = std::stoi(arguments.at(0));
  std::vector<float> values(size);
  std::minstd_rand random;
  std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  const Array<float> keys = on_gpu(values);
  Array<float> sorted({size}, Device::cuda());
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const int length = std::stoi(arguments[i]);
    std::printf("{\"length\": %d, \"seconds\": %g}\n", length,
                least_seconds(keys, sorted, offsets_for(size, length)));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
