// A seeded mutation fuzzer. A program's arguments are its number of runs and its seed.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/error.hpp"

namespace lanewise::test {

struct Fuzzer {
  /// Valid inputs.
  std::vector<std::string> seeds;
  /// Words of the format.
  std::vector<std::string> tokens;
  /// It may refuse the input with a lanewise::Error. Any other exception is a fault.
  std::function<void(std::string_view)> read;
  long default_runs = 10'000;

  /// Returns the exit status.
  int run(int argc, char** argv) const {
    constexpr std::size_t longest_kept = 400;
    const long runs = argc > 1 ? std::strtol(argv[1], nullptr, 10) : default_runs;
    std::mt19937_64 random(argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 1);
    std::vector<std::string> accepted = seeds;
    long refused = 0;
    for (long done = 0; done < runs; ++done) {
      std::string input = accepted[random() % accepted.size()];
      for (auto changes = 1 + (random() % 3); changes > 0; --changes) mutate(input, random);
      try {
        // With no terminator or spare room, so that a read past the end is seen.
        const std::vector<char> exact(input.begin(), input.end());
        read({exact.data(), exact.size()});
        if (input.size() <= longest_kept) accepted.push_back(input);
      } catch (const Error&) {
        ++refused;
      } catch (const std::exception& fault) {
        std::fprintf(stderr, "run %ld: %s\n%s\n", done, fault.what(), input.c_str());
        return 1;
      }
    }
    std::printf("%ld inputs were read and %ld refused\n", runs - refused, refused);
    return refused > 0 && refused < runs ? 0 : 1;
  }

 private:
  void mutate(std::string& text, std::mt19937_64& random) const {
    const std::size_t at = random() % (text.size() + 1);
    const std::size_t length = random() % 8;
    const std::string& token = tokens[random() % tokens.size()];
    switch (random() % 8) {
      case 0:
        text.erase(at, length);
        break;
      case 1:
        text.replace(at, 1, 1, static_cast<char>(random()));
        break;
      case 2:
        text.resize(at);
        break;
      case 3:
        text.insert(at, seeds[random() % seeds.size()]);
        break;
      case 4:
        for (auto times = 1 + (random() % (1U << (length + 2))); times > 0; --times) text.insert(at, token);
        break;
      case 5:
        text.replace(at, length, token);
        break;
      default:
        text.insert(at, token);
    }
  }
};

}  // namespace lanewise::test
