#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

#include "core/cuda_check.cuh"
#include "core/shared_library.hpp"
#include "lanes/runtime_kernel.hpp"

namespace lanewise::gpu {
namespace {

/// Wherever the loader finds it, which includes a copy that PyTorch has loaded, and then in the toolkit.
std::vector<std::string> nvrtc_names() {
  const char* const home = std::getenv("CUDA_HOME");
  const std::string folder = std::string(home != nullptr ? home : "/usr/local/cuda") + "/lib64/";
  return {"libnvrtc.so.13", "libnvrtc.so.12", folder + "libnvrtc.so.13", folder + "libnvrtc.so.12"};
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration
#define LANEWISE_FIND(name, function) decltype(function)* name = library.find<decltype(function)>(#function)

struct Nvrtc {
  SharedLibrary<DeviceError> library{
      nvrtc_names(),
      "an expression on the GPU needs NVRTC; add its folder to LD_LIBRARY_PATH, or set CUDA_HOME"};
  LANEWISE_FIND(create, nvrtcCreateProgram);
  LANEWISE_FIND(destroy, nvrtcDestroyProgram);
  LANEWISE_FIND(compile, nvrtcCompileProgram);
  LANEWISE_FIND(log_size, nvrtcGetProgramLogSize);
  LANEWISE_FIND(log, nvrtcGetProgramLog);
  LANEWISE_FIND(cubin_size, nvrtcGetCUBINSize);
  LANEWISE_FIND(cubin, nvrtcGetCUBIN);
  LANEWISE_FIND(ptx_size, nvrtcGetPTXSize);
  LANEWISE_FIND(ptx, nvrtcGetPTX);
  LANEWISE_FIND(capability_count, nvrtcGetNumSupportedArchs);
  LANEWISE_FIND(capabilities, nvrtcGetSupportedArchs);
};

struct Driver {
  SharedLibrary<DeviceError> library{{"libcuda.so.1"}, "an expression on the GPU needs NVIDIA's driver"};
  LANEWISE_FIND(load, cuModuleLoadData);
  LANEWISE_FIND(unload, cuModuleUnload);
  LANEWISE_FIND(function, cuModuleGetFunction);
  LANEWISE_FIND(launch, cuLaunchKernel);
  LANEWISE_FIND(describe, cuGetErrorString);

  void require_success(CUresult status) const {
    if (status == CUDA_SUCCESS) return;
    const char* reason = nullptr;
    describe(status, &reason);
    throw DeviceError(std::string("CUDA failed: ") + (reason != nullptr ? reason : "unknown error"));
  }
};

const Driver& driver() {
  static const Driver* const loaded = new Driver;  // modules may outlive static objects
  return *loaded;
}

int capability_of(int device) {
  int major = 0;
  int minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device));
  return (10 * major) + minor;
}

using Module = std::shared_ptr<CUmod_st>;

Module module_for(int device, const std::string& source) {
  constexpr std::size_t most_modules = 256;
  static std::mutex mutex;
  // Never destroyed, since the driver may be gone by then.
  static auto* const by_device = new std::map<int, std::map<std::string, Module>>;
  const std::scoped_lock lock(mutex);
  auto& modules = (*by_device)[device];
  if (const auto found = modules.find(source); found != modules.end()) return found->second;
  if (modules.size() == most_modules) modules.clear();
  CUmodule loaded = nullptr;
  driver().require_success(driver().load(&loaded, compile_source(source, capability_of(device)).c_str()));
  return modules[source] = Module(loaded, driver().unload);
}

}  // namespace

std::string compile_source(const std::string& source, int capability) {
  static const Nvrtc nvrtc;
  int count = 0;
  nvrtc.capability_count(&count);
  std::vector<int> known(count);
  nvrtc.capabilities(known.data());
  // For a card that is newer than NVRTC, the driver finishes the work from PTX.
  const auto above = std::ranges::upper_bound(known, capability);
  const int nearest = above == known.begin() ? capability : *std::prev(above);
  const bool native = nearest == capability;
  const std::string architecture = (native ? "-arch=sm_" : "-arch=compute_") + std::to_string(nearest);
  const std::array<const char*, 4> options{architecture.c_str(), "-std=c++20", "-default-device",
                                           "-fmad=false"};

  nvrtcProgram program = nullptr;
  if (nvrtc.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != NVRTC_SUCCESS) {
    throw DeviceError("NVRTC cannot start");
  }
  const auto read = [&](auto* size_of, auto* contents_of) {
    std::size_t size = 0;
    size_of(program, &size);
    std::string contents(size, '\0');
    contents_of(program, contents.data());
    return contents;
  };
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.destroy)> owner(&program, nvrtc.destroy);
  if (nvrtc.compile(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    throw DeviceError("NVRTC failed: " + read(nvrtc.log_size, nvrtc.log));
  }
  return native ? read(nvrtc.cubin_size, nvrtc.cubin) : read(nvrtc.ptx_size, nvrtc.ptx);
}

void run_source(const Context& context, const std::string& source, unsigned blocks, unsigned threads,
                std::initializer_list<const void*> arguments) {
  const Module loaded = module_for(context.device().index, source);
  CUfunction kernel = nullptr;
  driver().require_success(driver().function(&kernel, loaded.get(), "kernel"));
  driver().require_success(driver().launch(kernel, blocks, 1, 1, threads, 1, 1, 0,
                                           static_cast<CUstream>(context.stream()),
                                           const_cast<void**>(arguments.begin()), nullptr));
  context.synchronize();  // another thread may then unload the module
}

}  // namespace lanewise::gpu
