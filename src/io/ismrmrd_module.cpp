#include <dlfcn.h>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "io/hdf5_lock.hpp"
#include "io/ismrmrd.hpp"

namespace lanewise::io::ismrmrd {
namespace {

using EntryPoint = decltype(&lanewise_read_ismrmrd);

/// HDF5 and what it links take longer to load than a small reconstruction takes to run.
EntryPoint load_module() {
  // The loader expands $ORIGIN to the folder of this library.
  void* const module = dlopen("$ORIGIN/liblanewise_ismrmrd.so", RTLD_LAZY | RTLD_LOCAL);
  void* const entry = module == nullptr ? nullptr : dlsym(module, "lanewise_read_ismrmrd");
  if (entry == nullptr) fail<FileError>("the ISMRMRD reader cannot be loaded: {}", dlerror());
  return reinterpret_cast<EntryPoint>(entry);
}

}  // namespace

Contents read_contents(const Path& path) {
  const Execution execution;
  require_memory(Context(execution, Device::cpu()), InputFile(path).size(), "reading " + path.string());
  static const EntryPoint read = load_module();
  const auto lock = lock_hdf5();
  Contents contents;
  contents.path = path;
  read(contents);
  return contents;
}

}  // namespace lanewise::io::ismrmrd
