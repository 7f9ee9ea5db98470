#include "actors/verbs/rate.hpp"

#include <infiniband/verbs.h>

#include <algorithm>
#include <array>

namespace shunt::actors {

namespace {

struct Code {
    double gbps;
    /// An `ibv_rate`. A path record may hold a number that is none.
    std::uint8_t code;
    std::uint64_t bits_per_second() const { return static_cast<std::uint64_t>(gbps * 1e9); }
};

/// By the names that ports go by. The library's own conversions use other figures, in which
/// 100 Gb/s has no code, and the codes are not in order.
constexpr std::array<Code, 21> codes{{
    {2.5, IBV_RATE_2_5_GBPS}, {5, IBV_RATE_5_GBPS},     {10, IBV_RATE_10_GBPS},
    {14, IBV_RATE_14_GBPS},   {20, IBV_RATE_20_GBPS},   {25, IBV_RATE_25_GBPS},
    {28, IBV_RATE_28_GBPS},   {30, IBV_RATE_30_GBPS},   {40, IBV_RATE_40_GBPS},
    {50, IBV_RATE_50_GBPS},   {56, IBV_RATE_56_GBPS},   {60, IBV_RATE_60_GBPS},
    {80, IBV_RATE_80_GBPS},   {100, IBV_RATE_100_GBPS}, {112, IBV_RATE_112_GBPS},
    {120, IBV_RATE_120_GBPS}, {168, IBV_RATE_168_GBPS}, {200, IBV_RATE_200_GBPS},
    {300, IBV_RATE_300_GBPS}, {400, IBV_RATE_400_GBPS}, {600, IBV_RATE_600_GBPS},
}};

std::uint64_t lower(std::uint64_t a, std::uint64_t b) {
    return a == 0 || b == 0 ? std::max(a, b) : std::min(a, b);
}

}  // namespace

Rate agree_on_rate(const RateOffer& mine, const RateOffer& theirs, std::uint8_t path_code,
                   bool infiniband) {
    const bool negotiate = mine.negotiate && theirs.negotiate;
    const std::uint64_t link =
        negotiate ? lower(mine.signalling, theirs.signalling) : mine.signalling;
    const std::uint64_t link_payload =
        negotiate ? lower(mine.payload, theirs.payload) : mine.payload;
    const auto* path = std::ranges::find(codes, path_code, &Code::code);
    // Ethernet's path record knows nothing of the path.
    const bool path_known = negotiate && infiniband && path != codes.end();

    Rate rate;
    rate.signalling =
        lower(lower(link, path_known ? path->bits_per_second() : 0), lower(mine.cap, theirs.cap));
    rate.payload = link == 0 ? rate.signalling
                             : static_cast<std::uint64_t>(static_cast<double>(link_payload) *
                                                          static_cast<double>(rate.signalling) /
                                                          static_cast<double>(link));
    rate.divides_port = negotiate && mine.payload != 0 && mine.payload < theirs.payload;
    rate.awaits_share = negotiate && theirs.payload != 0 && theirs.payload < mine.payload;
    if (rate.signalling == mine.signalling) return rate;

    const auto* fit = std::ranges::lower_bound(codes, rate.signalling, {}, &Code::bits_per_second);
    if (fit != codes.end() && fit->bits_per_second() < mine.signalling)
        rate.static_rate = fit->code;
    // A device takes a code that it lacks for some other rate, and only the oldest are on them all.
    const bool obeyed = infiniband && rate.static_rate != 0 &&
                        rate.static_rate <= IBV_RATE_40_GBPS &&
                        fit->bits_per_second() == rate.signalling;
    rate.needs_pacer = !obeyed;
    return rate;
}

}  // namespace shunt::actors
