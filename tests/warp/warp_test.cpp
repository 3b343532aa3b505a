#include "lanewise/warp.hpp"

#include <gtest/gtest.h>

namespace lanewise::warp {
namespace {

constexpr BankConflicts strided(int element_bytes, int stride) {
  return bank_conflicts({.element_bytes = element_bytes}, [=](int lane) { return lane * stride; });
}

static_assert(strided(4, 1).none() && strided(4, 0).none() && strided(4, 32).ways == 32);
static_assert(smallest_padding({}, 32, 2, [](int column, int lane) { return Cell{lane, column}; }) == 1);

TEST(Warp, AStrideConflictsAsOftenAsItSharesFactorsWithTheBanks) {
  for (const int bytes : {4, 8, 16}) {
    for (int stride = 1; stride <= 70; ++stride) {
      const int ways = std::gcd(stride, 128 / bytes);
      EXPECT_EQ(strided(bytes, stride), (BankConflicts{ways * bytes / 4, bytes / 4, ways})) << stride;
    }
  }
}

TEST(Warp, NarrowElementsShareWordsAndOddOnesMoveInPieces) {
  EXPECT_EQ(strided(1, 1), (BankConflicts{1, 1, 1}));
  EXPECT_EQ(strided(2, 4), (BankConflicts{2, 1, 2}));
  EXPECT_EQ(strided(12, 1), (BankConflicts{3, 3, 1}));
}

TEST(Warp, OnlyTheFirstFourAntiDiagonalsOfSevenBySevenAreFreeOnEightBanks) {
  const Memory memory{.banks = 8, .lanes = 7};
  const auto cell_of = [](int diagonal, int lane) { return Cell{lane, diagonal - lane}; };
  for (int diagonal = 0; diagonal < 7; ++diagonal) {
    const auto element_of = [&](int lane) { return cell_of(diagonal, lane).element(7); };
    EXPECT_EQ(bank_conflicts(memory, element_of).none(), diagonal <= 3) << diagonal;
  }
  EXPECT_EQ(smallest_padding(memory, 7, 7, cell_of), 1);
}

TEST(Warp, NoPaddingHelpsWithinARow) {
  EXPECT_EQ(smallest_padding({}, 64, 1, [](int, int lane) { return Cell{0, Index{2} * lane}; }),
            std::nullopt);
}

TEST(Warp, UtilisationAddsUp) {
  const Utilisation waves = utilisation(8, 8, [](Index lane, Index wave) { return lane <= wave; });
  EXPECT_EQ(waves, (Utilisation{36, 64}));
  const Utilisation jobs = lockstep_utilisation(5, 4, [](Index job) { return job + 1; });
  EXPECT_EQ(jobs, (Utilisation{15, 36}));
  EXPECT_DOUBLE_EQ((waves + jobs).share(), 0.51);
  EXPECT_EQ(Utilisation{}.share(), 1);
}

}  // namespace
}  // namespace lanewise::warp
