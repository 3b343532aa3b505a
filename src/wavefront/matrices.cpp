// Published substitution matrices. BLOSUM: Henikoff and Henikoff, 1992. PAM: Dayhoff, Schwartz and Orcutt,
// 1978. NUC.4.4, for nucleotides and their ambiguity codes: Todd Lowe, 1992. The scales are those of NCBI's
// files, so BLOSUM80 is in thirds of a bit.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/require.hpp"
#include "lanewise/wavefront.hpp"

namespace lanewise {
namespace {

/// The lower triangle, a row to a word. A digit is itself, A is 10 and so on, and a is -1, b is -2 and so on.
struct Published {
  std::string_view name;
  std::string_view letters;
  std::string_view triangle;
};

constexpr std::string_view amino_acids = "ARNDCQEGHILKMFPSTWYVBZX*";

constexpr std::array<Published, 9> published{{
    {"BLOSUM45", amino_acids,
     "5 b7 a06 ba27 acbcC a100c6 a002c26 0b0acbb7 b010c10bA acbdcbcdc5 abccbbbcb25 a300c11bacc5 "
     "aabcb0bb022a6 bbbdbdccb01c08 abbada0bbbcabc9 1a10a000abcabba4 0a0aaaabbaaaaaa25 bbddebcbcbbbb1cdcF "
     "babbcabc200a03cba38 0bccacccc31b10ca0ca5 aa45b01a0cc0bcb00dbc4 a001c44b0cb1aca0abbc24 "
     "0aaabaaaaaaaaaa00baaaaa eeeeeeeeeeeeeeeeeeeeeee1"},
    {"BLOSUM50", amino_acids,
     "5 b7 aa7 bb28 adbdD a100c7 a002c26 0c0acbc8 b01ac10bA adcdbcddd5 bcddbbcdc25 a30ac21b0cc6 "
     "abbdb0bca23b7 ccdebdcda01d08 acbadaabbcdacdA 1a10a0a0acc0bca5 0a0aaaabbaaaaba25 ccdeeaccccbca1ddcF "
     "babccabc2aab04cbb28 0ccdaccdd41c1acb0ca5 ba45c01a0dd0cdb00ecd5 a001c45b0cc1ada0abbc25 "
     "aaaabaabaaaaabba0caaaaa eeeeeeeeeeeeeeeeeeeeeee1"},
    {"BLOSUM62", amino_acids,
     "4 a5 b06 bb16 0ccc9 a100c5 a002d25 0b0acbb6 b01ac00b8 acccaccdc4 abcdabcdc24 a20ac11bacb5 "
     "aabca0bcb12a5 bcccbccca00c06 abbacaabbccabd7 1a10a000abb0aba4 0a0aaaabbaaaaba15 ccddbbcbbcbca1dcbB "
     "bbbcbabc2aaba3cbb27 0cccabbcc31b1abb0ca4 ba34c01a0cd0ccb0adcc4 a001c34b0cc1aca0acbb14 "
     "0aaabaaaaaaaaab00baaaaa ddddddddddddddddddddddd1"},
    {"BLOSUM80", amino_acids,
     "7 c9 ca9 cc2A afegD b10ae9 baa2g38 0dacfdd9 c01bg10dC cefgbefgf7 cdfgcdfge26 a30bf21caed8 "
     "bcdfcaded23c9 deffdeffba0e0A acdcfcbedeebdfC 2b1abaaabddacdb7 0b0bbabccbcaadc28 eeghedffdedfc0gfeG "
     "dddfecef3cbdc4fcc3B adefbddfe41d1bdc0ec7 cb56fa1bafgaefd0ahef6 b0a1g56d0fe1cfbabedd06 "
     "abbcdbbcbbbbbccaaecbcab hhhhhhhhhhhhhhhhhhhhhhh1"},
    {"BLOSUM90", amino_acids,
     "5 b6 ba7 cc17 aede9 a10ad7 aaa1f26 0cabdcc6 b00be1ac8 bddebdded5 bcdebcded15 a20ad10badc6 "
     "bbcdb0cdc12b7 cddecdeeba0da7 acccdbbccddbcd8 1a0abaaabccabcb5 0b0bbaacbabaacb16 ddefdcedcdceb0eddB "
     "cccddcde1bbcb3dcb28 acdebcced30c0bcbacc5 bb44da0baeeaddc0afdd4 a0a0e44c0dd1bdbaadcc04 "
     "abbbcabbbbbaabbaacbbbab fffffffffffffffffffffff1"},
    {"PAM30", amino_acids,
     "6 g8 df8 cj28 fhknA dbcbn8 bib2n18 biccigd6 gb0dg1ei9 eeegfheki8 fhgloeijfa7 g0adncdgffh7 "
     "edikmdghja1bB hiiommnifbcnd9 bdfhhcefdhgfhj8 0c0dcedbfghdefb6 afbeheffgbgcdid07 mbhoomqognflmdnemD "
     "hjdkdlhncfgik2mgfeA bhhhfgfef2biahffcog7 cg66lc1cafibjjgacjfh6 cdc1n66eafgdemdefnif06 "
     "cfceieeeeefeehecdkgeeee qqqqqqqqqqqqqqqqqqqqqqq1"},
    {"PAM70", amino_acids,
     "5 d8 bc6 af36 degi9 b0a0i7 ae03i26 0faafdb6 d01ae2bf8 bccededff7 dfehjcfgd16 d20biabecde6 "
     "cbegibdff120A fgfjhiigd0aib8 0bcdeaccbeedeg7 1a1aacb0cdfbcd05 1d0becccdadabfb26 i0fjkhkjeidghbichD "
     "egcgbhfiaddgg4iedc9 aeeedddcd30f0eccaje6 ad55ha2a0dfafgd0agde5 aba2i55c1ddbcibbcjgd15 "
     "bcbcfbccccdccecabgebbcc kkkkkkkkkkkkkkkkkkkkkkk1"},
    {"PAM250", amino_acids,
     "2 b6 002 0a24 bddeC 0112e4 0a13e24 1c01ca05 a221c31b6 abbbbbbcb5 bccdfbcdb26 a310e10b0bc5 "
     "a0bceabcb2406 cdcfdeeeb12e09 100ac0a00bcabe6 10100a01aac0bc12 1a00ba00a0b0ac013 f2dgheggcebcd0fbeH "
     "cdbd0dde0aadb7ecc0A 0bbbbbbab42b2aaa0fb4 0a23d1301bc1bda00ecb3 0013e3302bc0be00afdb23 "
     "0a0acaaaaaaaaba00dbaaaa hhhhhhhhhhhhhhhhhhhhhhh1"},
    {"NUC.4.4", "ATGCSWRYKMBVHDN",
     "5 d5 dd5 ddd5 dd11a 11ddda 1d1dbba d1d1bbda d11dbbbba 1dd1bbbbda daaaaccaaca adaaacaccaba "
     "aadacacacabba aaadcaacacbbba bbbbaaaaaaaaaaa"},
}};

int decode(char code) {
  if (code >= 'a') return 'a' - code - 1;
  return code >= 'A' ? code - 'A' + 10 : code - '0';
}

}  // namespace

std::vector<std::string> SubstitutionMatrix::names() {
  std::vector<std::string> names(published.size());
  std::ranges::transform(published, names.begin(), &Published::name);
  return names;
}

SubstitutionMatrix SubstitutionMatrix::named(std::string_view name) {
  const auto capital = [](unsigned char letter) { return std::toupper(letter); };
  const auto* const found = std::ranges::find_if(published, [&](const Published& matrix) {
    return std::ranges::equal(matrix.name, name, {}, {}, capital);
  });
  if (found == published.end()) fail("matrix is '{}'; expected one of {}", name, fmt::join(names(), ", "));
  const std::size_t size = found->letters.size();
  SubstitutionMatrix matrix{.letters = std::string(found->letters), .scores = std::vector<int>(size * size)};
  for (std::size_t row = 0, at = 0; row < size; ++row, ++at) {
    for (std::size_t column = 0; column <= row; ++column, ++at) {
      matrix.scores[(row * size) + column] = matrix.scores[(column * size) + row] =
          decode(found->triangle[at]);
    }
  }
  return matrix;
}

SubstitutionMatrix SubstitutionMatrix::uniform(int match, int mismatch, std::string_view letters) {
  require(match > mismatch, "match is {} and mismatch is {}; expected a match to score more", match,
          mismatch);
  SubstitutionMatrix matrix{.letters = std::string(letters), .scores = {}};
  for (const char x : matrix.letters) {
    for (const char y : matrix.letters) matrix.scores.push_back(x == y ? match : mismatch);
  }
  return matrix;
}

}  // namespace lanewise
