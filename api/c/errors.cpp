#include <algorithm>

#include "api/c/boundary.hpp"

namespace shunt::c {

namespace {

struct Code {
    int number;
    Errc same;
    const char* name;
};

constexpr std::array codes{Code{SHUNT_CANCELLED, Errc::cancelled, "cancelled"},
                           Code{SHUNT_TIMED_OUT, Errc::timed_out, "timed_out"},
                           Code{SHUNT_INTERRUPTED, Errc::interrupted, "interrupted"},
                           Code{SHUNT_TRUNCATED, Errc::truncated, "truncated"},
                           Code{SHUNT_TOO_SHORT, Errc::too_short, "too_short"},
                           Code{SHUNT_INVALID_PEER, Errc::invalid_peer, "invalid_peer"},
                           Code{SHUNT_PEER_LEFT, Errc::peer_left, "peer_left"},
                           Code{SHUNT_PEER_LOST, Errc::peer_lost, "peer_lost"},
                           Code{SHUNT_NO_ROUTE, Errc::no_route, "no_route"},
                           Code{SHUNT_REFUSED, Errc::refused, "refused"},
                           Code{SHUNT_CLOSED, Errc::closed, "closed"},
                           Code{SHUNT_LIMIT_REACHED, Errc::limit_reached, "limit_reached"},
                           Code{SHUNT_INVALID_OPTION, Errc::invalid_option, "invalid_option"},
                           Code{SHUNT_INVALID_ARGUMENT, Errc::invalid_argument, "invalid_argument"},
                           Code{SHUNT_JOIN_FAILED, Errc::join_failed, "join_failed"},
                           Code{SHUNT_SYSTEM, Errc::system, "system"}};

int number_of(const std::error_code& error) {
    const auto code = std::ranges::find_if(codes, [&](const Code& it) { return error == it.same; });
    return code == codes.end() ? SHUNT_SYSTEM : code->number;
}

int fill(shunt_error* error, int code, std::string_view text) {
    if (error == nullptr) return code;
    std::string_view end;
    if (text.size() >= sizeof error->text) {
        end = "...";
        std::size_t size = sizeof error->text - 1 - end.size();
        while (size > 0 && (text[size] & 0xc0) == 0x80) --size;  // Not inside a UTF-8 character.
        text = text.substr(0, size);
    }
    error->code = code;
    *std::ranges::copy(end, std::ranges::copy(text, error->text).out).out = '\0';
    return code;
}

}  // namespace

int report(const Status& failure, shunt_error* error) noexcept {
    const int code = number_of(failure.error);
    try {
        return error == nullptr ? code : fill(error, code, failure.message());
    } catch (const std::bad_alloc&) {
        return fill(error, code, shunt_code_name(code));
    }
}

int report_exception(shunt_error* error) noexcept {
    try {
        throw;
    } catch (const Error& thrown) {
        return fill(error, number_of(thrown.code()), thrown.what());
    } catch (const std::bad_alloc&) {
        return fill(error, SHUNT_LIMIT_REACHED, "out of memory");
    } catch (const std::exception& thrown) {
        return fill(error, SHUNT_SYSTEM, thrown.what());
    } catch (...) {
        return fill(error, SHUNT_SYSTEM, "a callback threw an exception; catch it there");
    }
}

void reject(const char* what, const char* problem) {
    throw Error(Errc::invalid_argument, std::string(what) + ' ' + problem);
}

}  // namespace shunt::c

const char* shunt_code_name(int code) {
    using shunt::c::codes;
    if (code == SHUNT_OK) return "ok";
    if (code == SHUNT_PENDING) return "pending";
    const auto known = std::ranges::find(codes, code, &shunt::c::Code::number);
    return known == codes.end() ? "unknown" : known->name;
}

const char* shunt_version() { return SHUNT_VERSION; }
