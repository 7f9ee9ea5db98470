#include "sim/report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace shunt::sim::report {

std::string grouped(std::uint64_t number) {
    if (number < 1000) return std::to_string(number);
    return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(std::uint64_t number, std::string_view noun) {
    return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string rate(double gbps) {
    const auto spell = [](double value, std::string_view unit) {
        return value >= 100 ? fmt::format("{:.0f} {}", value, unit)
                            : fmt::format("{:.3g} {}", value, unit);
    };
    if (gbps <= 0) return "0";
    if (gbps >= 999.5) return spell(gbps / 1e3, "Tb/s");
    if (gbps >= 0.9995) return spell(gbps, "Gb/s");
    return gbps >= 0.9995e-3 ? spell(gbps * 1e3, "Mb/s") : spell(gbps * 1e6, "kb/s");
}

std::string instant(Duration time) {
    return fmt::format("{:.3f} ms", std::chrono::duration<double, std::milli>(time).count());
}

std::string rank_name(Peer rank) { return rank < 0 ? "unknown" : fmt::format("rank {}", rank); }

Meaning meaning_of(std::string_view kind) {
    if (kind == "fault") return Meaning::fault;
    if (kind == "healed") return Meaning::healed;
    if (kind == "rail_failed" || kind == "peer_lost") return Meaning::trouble;
    if (kind == "failover" || kind == "failback") return Meaning::route;
    if (kind == "route_ready" || kind == "peer_joined" || kind == "peer_left") {
        return Meaning::routine;
    }
    return Meaning::note;
}

std::string_view style_of(Meaning meaning) {
    constexpr std::array styles{"fault", "healed", "trouble", "route", "note", "routine"};
    return styles.at(static_cast<std::size_t>(meaning));
}

std::string kind_name(std::string_view kind) {
    std::string name(kind);
    std::ranges::replace(name, '_', ' ');
    return name;
}

}  // namespace shunt::sim::report
