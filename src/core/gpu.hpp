// The CUDA runtime, as far as plain C++ needs it. A build without CUDA has no devices.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lanewise/device.hpp"

namespace lanewise::gpu {

int device_count();
/// Why there are no devices.
std::string absence_reason();
DeviceInfo describe(int device);
/// Whether this process has already paid for CUDA's start-up.
bool started();

/// Makes `device` current on this thread, and returns the one that was.
int select(int device);
void restore(int device) noexcept;

/// Whether this build has code for the current device.
bool has_kernels();
/// What can still be allocated on the current device.
Index available_bytes();
/// Null if memory is short.
void* allocate(Index bytes, void* stream);
void free_after(void* memory, void* stream) noexcept;
/// Waits for the whole device, since any stream may still use the memory.
void free_when_idle(void* memory, int device) noexcept;
void release_cache();
/// Host memory that kernels can write, kept for the life of the process.
void* allocate_mapped(Index bytes);

void copy(void* to, const void* from, Index bytes, void* stream);
void fill_zero(void* memory, Index bytes, void* stream);
void synchronize(void* stream);
bool try_synchronize(void* stream) noexcept;
bool is_idle(void* stream);
/// Unlike its handle, never that of another stream. Unset while the stream is being captured into a graph.
std::optional<std::uint64_t> stream_id(void* stream);

}  // namespace lanewise::gpu
