#include "runtime/platform/descriptor.hpp"

namespace shunt::runtime {

namespace {

const char* limit_behind(const std::error_code& error) {
    if (error == std::errc::too_many_files_open) return "raise the limit with `ulimit -n`";
    if (error == std::errc::too_many_files_open_in_system) return "raise fs.file-max";
    if (error == std::errc::not_enough_memory) return "free memory, or raise `ulimit -v`";
    return nullptr;
}

}  // namespace

std::string explain(const std::error_code& error) {
    const char* remedy = limit_behind(error);
    return remedy == nullptr ? error.message() : error.message() + "; " + remedy;
}

void throw_system_error(const std::string& what, const std::error_code& error) {
    throw Error(limit_behind(error) == nullptr ? Errc::system : Errc::limit_reached,
                "cannot " + what + ": " + explain(error));
}

void watch_or_throw(Platform& platform, const Descriptor& poller, int fd, std::uint64_t token) {
    if (const std::error_code error = platform.watch(poller.get(), fd, token, false)) {
        throw_system_error("watch a descriptor", error);
    }
}

Mapping::Mapping(Platform& platform, const Descriptor& memory, std::size_t bytes, bool writable)
    : platform_(&platform) {
    std::error_code error;
    std::byte* first = platform.map(memory.get(), bytes, writable, error);
    if (error) throw_system_error("map shared memory", error);
    bytes_ = {first, bytes};
}

}  // namespace shunt::runtime
