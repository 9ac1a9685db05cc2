#include "support/allocations.hpp"

namespace {
thread_local std::size_t count = 0;
}

std::size_t adaptd::test::allocations() { return count; }

#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)

// The sanitizers own the allocator, and call this hook.
extern "C" void __sanitizer_malloc_hook(const volatile void* /*block*/, std::size_t /*size*/) {
  ++count;
}

#else

// Counting at the level of malloc also catches Eigen and C libraries.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t items, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) { return ++count, __libc_malloc(size); }
void* calloc(std::size_t items, std::size_t size) { return ++count, __libc_calloc(items, size); }
void* realloc(void* block, std::size_t size) { return ++count, __libc_realloc(block, size); }
void* aligned_alloc(std::size_t alignment, std::size_t size) {
  return ++count, __libc_memalign(alignment, size);
}
}

#endif
