#pragma once

namespace lanewise {

/// How the search for one root ended.
enum class RootStatus : int {  // NOLINT(performance-enum-size): arrays of it cross devices as 32-bit integers
  converged,
  no_sign_change,  ///< f has one sign at both ends
  not_a_number,    ///< f gave NaN
  pole,            ///< |f| grows towards the sign change
  bad_bracket,     ///< an end is infinite or NaN
  max_iterations,
};

}  // namespace lanewise
