#pragma once

#include <cstddef>

namespace adaptd::test {

/// How often this thread has asked for heap memory so far, through `new` or `malloc`.
std::size_t allocations();

}  // namespace adaptd::test
