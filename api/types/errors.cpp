#include <fmt/core.h>

#include "shunt/status.hpp"

namespace shunt {

namespace {

class Category final : public std::error_category {
public:
    const char* name() const noexcept override { return "shunt"; }

    std::string message(int code) const override {
        switch (static_cast<Errc>(code)) {
            case Errc::cancelled:
                return "cancelled";
            case Errc::timed_out:
                return "timed out";
            case Errc::interrupted:
                return "interrupted, so delivery is unknown";
            case Errc::truncated:
                return "message longer than the buffer";
            case Errc::too_short:
                return "message shorter than the buffer";
            case Errc::invalid_peer:
                return "no such peer";
            case Errc::peer_left:
                return "peer left";
            case Errc::peer_lost:
                return "peer lost";
            case Errc::no_route:
                return "no route";
            case Errc::refused:
                return "connection refused";
            case Errc::closed:
                return "endpoint closed";
            case Errc::limit_reached:
                return "limit reached";
            case Errc::invalid_option:
                return "invalid option";
            case Errc::invalid_argument:
                return "invalid argument";
            case Errc::join_failed:
                return "the job did not assemble";
            case Errc::system:
                return "system error";
        }
        return "unknown error";
    }
};

}  // namespace

const std::error_category& error_category() noexcept {
    static const Category category;
    return category;
}

std::string Status::message() const {
    std::string text = error ? error.message() : "done";
    if (peer >= 0) text += fmt::format(" (peer {}, tag {})", peer, tag);
    if (cause) text += ": " + *cause;
    return text;
}

}  // namespace shunt
