// Small random edits of a text, for seeded tests of parsers.
#pragma once

#include <random>
#include <string>
#include <string_view>

namespace adaptd::test {

/// Up to four times: drops a few bytes, repeats a few elsewhere, or writes one of `alphabet`.
inline std::string mutated(std::string text, std::string_view alphabet, std::mt19937& random) {
  for (auto edits = 1 + random() % 4; edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random() % text.size();
    const std::size_t length = 1 + random() % 8;
    const auto kind = random() % 4;
    if (kind == 0) text.erase(at, length);
    if (kind == 1) text.insert(at, text.substr(random() % text.size(), length));
    if (kind >= 2) text.replace(at, kind - 2, 1, alphabet[random() % alphabet.size()]);
  }
  return text;
}

}  // namespace adaptd::test
