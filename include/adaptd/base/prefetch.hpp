#pragma once

#include <cstddef>

namespace adaptd {

inline constexpr std::size_t cache_line = 64;

/// Starts loading a block that is about to be written into the cache.
inline void prefetch_block(const void* block, std::size_t bytes) {
  const auto* first = static_cast<const char*>(block);
  for (std::size_t at = 0; at < bytes; at += cache_line) __builtin_prefetch(first + at, 1);
  __builtin_prefetch(first + bytes - 1, 1);
}

}  // namespace adaptd
