#include <cufftXt.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <optional>

#include "core/gpu.hpp"
#include "core/shared_library.hpp"
#include "fft/gpu_batch.hpp"

namespace lanewise::fft {
namespace {

/// Wherever the loader finds it, which includes a copy that PyTorch has loaded, and then in the toolkit.
std::vector<std::string> cufft_names() {
  const char* const home = std::getenv("CUDA_HOME");
  std::vector<std::string> names;
  for (const std::string& folder :
       {std::string(), std::string(home != nullptr ? home : "/usr/local/cuda") + "/lib64/"}) {
    for (const char* name : {"libcufft.so.12", "libcufft.so.11"}) names.push_back(folder + name);
  }
  return names;
}

struct Cufft {
  SharedLibrary<DeviceError> library{
      cufft_names(), "an FFT on the GPU needs cuFFT; add its folder to LD_LIBRARY_PATH, or set CUDA_HOME"};
  decltype(cufftCreate)* create = library.find<decltype(cufftCreate)>("cufftCreate");
  decltype(cufftDestroy)* destroy = library.find<decltype(cufftDestroy)>("cufftDestroy");
  decltype(cufftSetAutoAllocation)* set_allocation =
      library.find<decltype(cufftSetAutoAllocation)>("cufftSetAutoAllocation");
  decltype(cufftMakePlanMany64)* make_plan =
      library.find<decltype(cufftMakePlanMany64)>("cufftMakePlanMany64");
  decltype(cufftSetStream)* set_stream = library.find<decltype(cufftSetStream)>("cufftSetStream");
  decltype(cufftSetWorkArea)* set_work_area = library.find<decltype(cufftSetWorkArea)>("cufftSetWorkArea");
  decltype(cufftXtExec)* execute = library.find<decltype(cufftXtExec)>("cufftXtExec");
};

const Cufft& cufft() {
  static const Cufft* const loaded = new Cufft;  // plans may outlive static objects
  return *loaded;
}

template <class T>
cufftType type_of(BatchKind kind) {
  constexpr bool single = std::is_same_v<T, float>;
  if (kind == BatchKind::from_real) return single ? CUFFT_R2C : CUFFT_D2Z;
  if (kind == BatchKind::to_real) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_C2C : CUFFT_Z2Z;
}

/// The lengths of a transform's input and output.
std::pair<Shape, Shape> ends_of(const Shape& lengths, BatchKind kind) {
  std::pair ends{lengths, lengths};
  if (kind != BatchKind::complex)
    (kind == BatchKind::to_real ? ends.first : ends.second).back() = (lengths.back() / 2) + 1;
  return ends;
}

class CufftHandle {
 public:
  explicit CufftHandle(int device) : device_(device) {
    if (cufft().create(&handle_) != CUFFT_SUCCESS) throw DeviceError("cuFFT cannot start");
  }
  CufftHandle(const CufftHandle&) = delete;
  CufftHandle(CufftHandle&&) = delete;
  CufftHandle& operator=(const CufftHandle&) = delete;
  CufftHandle& operator=(CufftHandle&&) = delete;
  ~CufftHandle() {
    int previous = 0;
    if (cudaGetDevice(&previous) != cudaSuccess) return;  // the process is exiting
    gpu::restore(device_);
    cudaDeviceSynchronize();  // a transform may still be reading the plan's tables
    destroy_(handle_);
    gpu::restore(previous);
  }

  operator cufftHandle() const { return handle_; }

 private:
  decltype(cufftDestroy)* destroy_ = cufft().destroy;
  int device_;
  cufftHandle handle_ = 0;
};

class CufftPlan {
 public:
  CufftPlan(const Context& context, const BatchShape& shape, BatchKind kind, cufftType type)
      : lengths_(shape.lengths), handle_(context.device().index) {
    using Lengths = std::vector<long long>;
    const auto [from, to] = ends_of(shape.lengths, kind);
    Lengths lengths(lengths_.begin(), lengths_.end());
    Lengths in(from.begin(), from.end());
    Lengths out(to.begin(), to.end());
    const bool packed = shape.inner == 1;
    check(cufft().set_allocation(handle_, 0));
    check(cufft().make_plan(handle_, static_cast<int>(lengths.size()), lengths.data(),
                            packed ? nullptr : in.data(), shape.inner, packed ? element_count(from) : 1,
                            packed ? nullptr : out.data(), shape.inner, packed ? element_count(to) : 1, type,
                            shape.outer * shape.inner, &work_bytes_));
  }

  /// Calls on different streams have work areas of their own, and so run side by side.
  void execute(const Context& context, Sign sign, const void* in, void* out) const {
    const std::scoped_lock lock(mutex_);
    const auto work = work_area(context);
    if (context.stream() != stream_) {
      check(cufft().set_stream(handle_, static_cast<cudaStream_t>(context.stream())));
      stream_ = context.stream();
    }
    if (work) check(cufft().set_work_area(handle_, work.get()));
    // Only a transform to real values writes to its input.
    check(cufft().execute(handle_, const_cast<void*>(in), out, static_cast<int>(sign)));
  }

 private:
  /// Allocating is a tenth of a short transform's time, so the default stream keeps a small area.
  std::shared_ptr<void> work_area(const Context& context) const {
    constexpr std::size_t most_kept = 8 << 20;
    if (work_bytes_ == 0) return nullptr;
    if (context.stream() != nullptr || work_bytes_ > most_kept)
      return allocate(context, static_cast<Index>(work_bytes_));
    if (!kept_work_) kept_work_ = allocate(context, static_cast<Index>(work_bytes_));
    return kept_work_;
  }

  void check(cufftResult status) const {
    if (status == CUFFT_SUCCESS) return;
    const std::string transform = "a transform of " + to_string(lengths_) + " points";
    if (status == CUFFT_ALLOC_FAILED) throw OutOfMemory("cuFFT is out of GPU memory for " + transform);
    throw DeviceError("cuFFT failed with status " + std::to_string(status) + " on " + transform);
  }

  Shape lengths_;
  CufftHandle handle_;
  std::size_t work_bytes_ = 0;
  mutable std::mutex mutex_;
  mutable void* stream_ = nullptr;
  mutable std::shared_ptr<void> kept_work_;
};

/// Works through a large batch in parts. That bounds the work area, and lifts cuFFT's limits on the lengths
/// in batches of over 2³² points.
template <class T>
class CufftBatch : public GpuBatch<T> {
 public:
  CufftBatch(const Context& context, const BatchShape& shape, BatchKind kind)
      : kind_(kind),
        outer_(shape.outer),
        part_(first_part(shape)),
        whole_(context, part_, kind, type_of<T>(kind)) {
    const auto [from, to] = ends_of(shape.lengths, kind);
    in_step_ = element_count(from) * shape.inner * (kind == BatchKind::from_real ? 1 : 2);
    out_step_ = element_count(to) * shape.inner * (kind == BatchKind::to_real ? 1 : 2);
    if (const Index rest = outer_ % part_.outer; rest > 0) {
      rest_.emplace(context, with_outer(rest), kind, type_of<T>(kind));
    }
  }

  void apply(const Context& context, Sign sign, const void* in, void* out, T scale) const override {
    for (Index first = 0; first < outer_; first += part_.outer) {
      const Index count = std::min(part_.outer, outer_ - first);
      const CufftPlan& plan = count < part_.outer && rest_ ? *rest_ : whole_;
      const T* const from = static_cast<const T*>(in) + (first * in_step_);
      T* const to = static_cast<T*>(out) + (first * out_step_);
      if (kind_ == BatchKind::to_real) {
        // cuFFT overwrites this input.
        const Buffer<Complex<T>> copy(context, count * in_step_ / 2);
        copy_hermitian_part(context, with_outer(count), reinterpret_cast<const Complex<T>*>(from),
                            copy.data(), scale);
        plan.execute(context, sign, copy.data(), to);
      } else {
        plan.execute(context, sign, from, to);
        scale_on_gpu(context, reinterpret_cast<Complex<T>*>(to), count * out_step_ / 2, scale);
      }
    }
  }

 private:
  /// cuFFT takes one batch axis. An even count keeps each part of a real array aligned.
  static BatchShape first_part(BatchShape shape) {
    constexpr Index part_points = Index{1} << 27;
    shape.outer = shape.inner > 1
                      ? 1
                      : std::min(shape.outer, 2 * ceil_div(part_points / 2, element_count(shape.lengths)));
    return shape;
  }

  [[nodiscard]] BatchShape with_outer(Index outer) const {
    BatchShape shape = part_;
    shape.outer = outer;
    return shape;
  }

  BatchKind kind_;
  Index outer_;
  BatchShape part_;
  CufftPlan whole_;
  std::optional<CufftPlan> rest_;
  /// In `T`s, from one outer index to the next.
  Index in_step_ = 0;
  Index out_step_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<GpuBatch<T>> make_cufft_batch(const Context& context, const BatchShape& shape,
                                              BatchKind kind) {
  return std::make_unique<CufftBatch<T>>(context, shape, kind);
}

template std::unique_ptr<GpuBatch<float>> make_cufft_batch(const Context&, const BatchShape&, BatchKind);
template std::unique_ptr<GpuBatch<double>> make_cufft_batch(const Context&, const BatchShape&, BatchKind);

}  // namespace lanewise::fft
