// Counts each thread's allocations, except under a sanitizer. One file of a program includes it.
#pragma once

#include <cstddef>

// NOLINTBEGIN(misc-definitions-in-headers)
namespace {
[[maybe_unused]] thread_local long allocations = 0;
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) {
    ++allocations;
    return __libc_malloc(size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) {
    ++allocations;
    return __libc_memalign(alignment, size);
}
}
#endif
// NOLINTEND(misc-definitions-in-headers)
