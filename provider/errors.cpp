#include "provider/errors.hpp"

#include <rdma/fi_errno.h>

#include <cstdio>
#include <shunt/error.hpp>

namespace shunt::provider {

int error_number(const std::error_code& code) {
    if (code.category() != error_category()) return code.value();
    switch (static_cast<Errc>(code.value())) {
        case Errc::cancelled:
            return FI_ECANCELED;
        case Errc::timed_out:
            return FI_ETIMEDOUT;
        case Errc::interrupted:
            return FI_EINTR;
        case Errc::truncated:
            return FI_ETRUNC;
        case Errc::peer_left:
            return FI_ENOTCONN;
        case Errc::peer_lost:
            return FI_EHOSTUNREACH;
        case Errc::no_route:
            return FI_ENETUNREACH;
        case Errc::refused:
            return FI_ECONNREFUSED;
        case Errc::closed:
            return FI_ESHUTDOWN;
        case Errc::limit_reached:
            return FI_ENOSPC;
        case Errc::invalid_peer:
        case Errc::invalid_option:
        case Errc::invalid_argument:
            return FI_EINVAL;
        default:
            return FI_EOTHER;
    }
}

int complain(const std::exception& error) noexcept {
    std::fprintf(stderr, "shunt: %s\n", error.what());
    if (const auto* ours = dynamic_cast<const Error*>(&error)) return error_number(ours->code());
    if (const auto* system = dynamic_cast<const std::system_error*>(&error))
        return system->code().value();
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return FI_ENOMEM;
    return FI_EOTHER;
}

std::size_t copy_text(std::string_view text, char* buffer, std::size_t capacity) {
    if (buffer == nullptr || capacity == 0) return 0;
    const std::size_t length = text.copy(buffer, capacity - 1);
    buffer[length] = '\0';
    return length + 1;
}

}  // namespace shunt::provider
