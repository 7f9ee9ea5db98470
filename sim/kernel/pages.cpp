#include "sim/kernel/pages.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif
#include <sys/mman.h>
#include <unistd.h>

#include "shunt/error.hpp"

namespace shunt::sim {

Pages::Pages(std::size_t bytes, bool guarded) : guard_bytes_(guarded ? getpagesize() : 0) {
    bytes += guard_bytes_;
    void* first = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (first != MAP_FAILED) {
        mapping_ = {static_cast<std::byte*>(first), bytes};
        if (!guarded || mprotect(first, guard_bytes_, PROT_NONE) == 0) return;
        munmap(first, bytes);
    }
    throw Error(Errc::limit_reached,
                "the simulator cannot map more memory; simulate fewer ranks, or raise "
                "vm.max_map_count and `ulimit -v`");
}

Pages::~Pages() {
#ifdef __SANITIZE_ADDRESS__
    // A fibre's last frames never return, so their red zones would outlive the stack.
    ASAN_UNPOISON_MEMORY_REGION(mapping_.data(), mapping_.size());
#endif
    munmap(mapping_.data(), mapping_.size());
}

}  // namespace shunt::sim
