#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>
#include <vector>

#include "lanewise/error.hpp"

namespace lanewise {

/// A library that is loaded on first use and never unloaded, so that programs start without it.
/// It throws `Failure`, with `need` and the loader's reason, if the library or a function is missing.
template <class Failure>
class SharedLibrary {
 public:
  /// Loads the first of `names` that can be loaded.
  SharedLibrary(const std::vector<std::string>& names, std::string need) : need_(std::move(need)) {
    std::string first_reason;
    for (const std::string& name : names) {
      handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
      if (handle_ != nullptr) return;
      if (first_reason.empty()) first_reason = dlerror();
    }
    throw Failure(need_ + ": " + first_reason);
  }

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    void* const address = dlsym(handle_, name);
    if (address == nullptr) throw Failure(need_ + ": " + dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string need_;
  void* handle_ = nullptr;
};

}  // namespace lanewise
