#include "core/require.hpp"
#include "fft/executor.hpp"

namespace lanewise::fft {

template <class T>
std::unique_ptr<Executor<T>> make_gpu_executor(const Context& /*context*/, const Problem& /*problem*/) {
  fail<DeviceError>("this build has no FFT for the GPU");
}

template std::unique_ptr<Executor<float>> make_gpu_executor(const Context&, const Problem&);
template std::unique_ptr<Executor<double>> make_gpu_executor(const Context&, const Problem&);

}  // namespace lanewise::fft
