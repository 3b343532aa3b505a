#include "io/library_locks.hpp"
#include "io/module.hpp"
#include "io/raw.hpp"

namespace lanewise::io::raw {
namespace {

template <class... Arguments>
void take_lock_in(std::function<void(Arguments...)>& function) {
  function = [unlocked = std::move(function)](Arguments... arguments) {
    const auto lock = lock_hdf5();
    unlocked(arguments...);
  };
}

}  // namespace

Contents read_hdf5(const ScanFiles& files) {
  const InputFile readable(files.kspace);
  auto* const read = module_function<decltype(lanewise_read_ismrmrd)>("ismrmrd", "lanewise_read_ismrmrd");
  const auto lock = lock_hdf5();
  Contents contents;
  contents.path = files.kspace;
  read(contents, files.keep_patient);
  take_lock_in(contents.read);
  if (contents.slices) take_lock_in(contents.slices->read);
  contents.memory = {nullptr, [file = contents.memory](void*) mutable {
                       const auto closing = lock_hdf5();
                       file.reset();
                     }};
  return contents;
}

}  // namespace lanewise::io::raw
