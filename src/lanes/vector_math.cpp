#include "lanes/vector_math.hpp"

#include <dlfcn.h>

#include <string>

#include "lanes/dispatch.hpp"

namespace lanewise {

void* find_vector_function(const char* name, int arguments, Target target, int element_bytes) {
  // Not linked, since the set grows with glibc: on x86-64 it is whole from 2.35.
  static void* const library = dlopen("libmvec.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  // The vector function ABI's letters for SSE, AVX2, AVX-512 and NEON.
  constexpr std::array letters{'b', 'd', 'e', 'n'};
  const std::string symbol = std::string("_ZGV") + letters.at(static_cast<std::size_t>(target)) + 'N' +
                             std::to_string(vector_bytes(target) / element_bytes) +
                             std::string(arguments, 'v') + '_' + name + (element_bytes == 4 ? "f" : "");
  return dlsym(library, symbol.c_str());
}

}  // namespace lanewise
