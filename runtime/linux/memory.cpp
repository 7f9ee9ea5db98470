#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/linux/linux_platform.hpp"

namespace shunt::runtime {

Opened LinuxPlatform::open_memory(std::size_t bytes) {
    const int fd = memfd_create("shunt", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0) return opened(fd);
    if (ftruncate(fd, static_cast<off_t>(bytes)) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        return abandon(fd);
    }
    return opened(fd);
}

std::byte* LinuxPlatform::map(int memory, std::size_t bytes, bool writable,
                              std::error_code& error) {
    // Memory that its owner could still shrink would turn our reads into SIGBUS.
    struct stat status {};
    const int seals = fcntl(memory, F_GET_SEALS);
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(memory, &status) != 0 ||
        static_cast<std::size_t>(status.st_size) != bytes) {
        error = std::make_error_code(std::errc::invalid_argument);
        return nullptr;
    }
    void* mapping =
        mmap(nullptr, bytes, writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, memory, 0);
    if (mapping != MAP_FAILED) return static_cast<std::byte*>(mapping);
    error = last_error();
    return nullptr;
}

void LinuxPlatform::unmap(std::byte* mapping, std::size_t bytes) { munmap(mapping, bytes); }

}  // namespace shunt::runtime
