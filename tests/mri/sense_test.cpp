#include "lanewise/mri.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

using SenseOperator = BackendTest;
LANEWISE_ON_EVERY_BACKEND(SenseOperator);

TEST_P(SenseOperator, AgreesWithTheDirectSum) {
  for (const Shape& shape : {Shape{31, 18}, Shape{9, 12, 7}, Shape{5, 130}}) {
    for (const Index coils : {1, 3, 8, 12, 32}) {
      SCOPED_TRACE(testing::Message() << to_string(shape) << ", " << coils << " coils");
      const Array<float> trajectory = random_trajectory(60, shape, 1);
      const Array<Complex64> maps = random_complex(joined({coils}, shape), 2);
      const Array<Complex64> images = random_complex(joined({2}, shape), 3);
      const Array<Complex64> kspace = random_complex({2, coils, 60}, 4);
      const mri::Sense sense(trajectory, maps, {}, execution());
      const DirectSum sum(trajectory, shape, exact(maps));
      Array<Complex64> forward(kspace.shape());
      Array<Complex64> adjoint(images.shape());
      Array<Complex64> normal(images.shape());
      sense.forward(images, forward);
      sense.adjoint(kspace, adjoint);
      sense.normal(images, normal);

      const Exact expected = sum.forward(exact(images));
      EXPECT_LT(relative_error(forward, expected), 1e-4);
      EXPECT_LT(relative_error(adjoint, sum.adjoint(exact(kspace))), 1e-4);
      EXPECT_LT(relative_error(normal, sum.adjoint(expected)), 1e-4);
      const double size =
          std::sqrt(std::abs(inner(expected, expected) * inner(exact(kspace), exact(kspace))));
      EXPECT_LT(std::abs(inner(exact(forward), exact(kspace)) - inner(exact(images), exact(adjoint))),
                1e-6 * size);
    }
  }
}

}  // namespace
}  // namespace lanewise::test
