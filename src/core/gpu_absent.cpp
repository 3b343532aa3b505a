#include "core/gpu.hpp"
#include "lanewise/error.hpp"

namespace lanewise::gpu {
namespace {

[[noreturn]] void refuse() {
  throw DeviceError(absence_reason());
}

}  // namespace

// clang-format off
int device_count() { return 0; }
std::string absence_reason() { return "this build has no CUDA back end"; }
DeviceInfo describe(int /*device*/) { refuse(); }
bool started() { return false; }
int select(int /*device*/) { refuse(); }
void restore(int /*device*/) noexcept {}
bool has_kernels() { return false; }
Index available_bytes() { refuse(); }
void* allocate(Index /*bytes*/, void* /*stream*/) { refuse(); }
void free_after(void* /*memory*/, void* /*stream*/) noexcept {}
void free_when_idle(void* /*memory*/, int /*device*/) noexcept {}
void release_cache() {}
void* allocate_mapped(Index /*bytes*/) { refuse(); }
void copy(void* /*to*/, const void* /*from*/, Index /*bytes*/, void* /*stream*/) { refuse(); }
void fill_zero(void* /*memory*/, Index /*bytes*/, void* /*stream*/) { refuse(); }
void synchronize(void* /*stream*/) { refuse(); }
bool try_synchronize(void* /*stream*/) noexcept { return false; }
bool is_idle(void* /*stream*/) { refuse(); }
std::optional<std::uint64_t> stream_id(void* /*stream*/) { refuse(); }
// clang-format on

}  // namespace lanewise::gpu
