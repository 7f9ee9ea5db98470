#include <random>
#include <set>

#include "runtime/support/codec.hpp"
#include "tests/selector/fixture.hpp"

namespace shunt::test {

using actors::Card;
using actors::RailFailure;
using actors::select_route;

namespace {

/// Options, each with what it promises of a rail and of the port at its own end.
struct Promise {
    const char* flags;
    bool (*holds)(const RailInfo&, const runtime::Port&);
};

using P = const runtime::Port&;
using R = const RailInfo&;
const std::vector<Promise> promises{
    {"", [](R, P) { return true; }},
    {"--rate off", [](R, P) { return true; }},
    {"--enable eth", [](R r, P p) { return r.transport == "shm" || p.type == "eth"; }},
    {"--enable verbs", [](R r, P) { return r.transport == "shm" || r.transport == "verbs"; }},
    {"--disable ib:tcp,shm",
     [](R r, P p) { return r.transport != "shm" && (r.transport != "tcp" || p.type != "ib"); }},
    {"--mca btl tcp,self", [](R r, P) { return r.transport == "tcp"; }},
    {"--exclude-interface p0", [](R r, P) { return r.port != "p0"; }},
    {"--mca btl_tcp_if_include p1",
     [](R r, P) { return r.transport != "tcp" || r.port == "p1" || r.port == "lo"; }},
    {"--handshake xoob,oob",
     [](R r, P p) {
         return r.transport != "verbs" || r.handshake == "oob" || (r.handshake == "xoob" && p.xrc);
     }},
    {"--handshake rdmacm",
     [](R r, P) { return r.transport != "verbs" || r.handshake == "rdmacm"; }},
    {"--rate 2Gb/s", [](R r, P) { return r.transport != "verbs" || r.gbps <= 2; }}};

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}
    std::size_t below(std::size_t bound) { return engine_() % bound; }

    Card some_card(Peer rank, const Promise& promise) {
        Card made = card(rank, {}, promise.flags);
        for (std::size_t i = 0, count = below(5); i < count; ++i) {
            const std::string host = std::to_string(below(8) == 0 ? 9 : rank + 1);
            std::string addresses;
            if (below(4) != 0)
                addresses += "10." + std::to_string(below(3)) + ".0." + host + "/24 ";
            if (below(3) == 0) addresses += "fd0" + std::to_string(below(2)) + "::" + host + "/64 ";
            if (below(2) == 0) addresses += "fe80::" + host + "/64";
            runtime::Port& p =
                made.ports.emplace_back(port("p" + std::to_string(i), addresses, below(3) * 20));
            p.type = below(3) == 0 ? "ib" : "eth";
            p.up = below(8) != 0;
            p.host_only = below(10) == 0;
            p.far = below(3) == 0;
            p.verbs = below(2) == 0 ? "dev" : "";
            p.xrc = below(2) == 0;
            p.psm_contexts = p.type == "ib" ? static_cast<std::uint16_t>(below(2)) : 0;
            if (p.psm_contexts > 0) p.context = static_cast<runtime::PsmContext>(below(5));
        }
        return made;
    }

private:
    std::mt19937 engine_;
};

void mirror(RailInfo& rail) {
    std::swap(rail.port, rail.remote_port);
    std::swap(rail.address, rail.remote_address);
}

Route mirrored(Route route) {
    mirror(route.control);
    std::ranges::for_each(route.rails, mirror);
    std::ranges::for_each(route.standby, mirror);
    for (Rejection& rejection : route.rejected) std::swap(rejection.port, rejection.remote_port);
    return route;
}

std::vector<RailInfo> offered(const Route& route) {
    std::vector<RailInfo> all = route.rails;
    all.insert(all.end(), route.standby.begin(), route.standby.end());
    return all;
}

bool obeys(const Route& route, const Card& own, const Promise& promise) {
    return std::ranges::all_of(offered(route), [&](const RailInfo& rail) {
        const auto found = std::ranges::find(own.ports, rail.port, &runtime::Port::name);
        if (found == own.ports.end()) return promise.holds(rail, {});
        return found->up && !found->host_only && promise.holds(rail, *found);
    });
}

bool is_well_formed(const Route& route) {
    std::set<std::string> triples, ports, remote_ports;
    double shares = 0;
    bool good = route.rails.size() <= actors::max_route_rails;
    for (const RailInfo& rail : offered(route)) {
        good &= triples.insert(ways({rail})).second && rail.payload_gbps > 0;
        good &= rail.transport != "tcp" || (!rail.address.empty() && !rail.remote_address.empty());
    }
    for (const RailInfo& rail : route.rails) {
        good &= ports.insert(rail.port).second && remote_ports.insert(rail.remote_port).second;
        shares += rail.share;
    }
    if (route.control.transport == "unix") good &= offered(route).size() <= 1;
    return good && (route.rails.empty() ? !route.rejected.empty() : shares == Approx(1));
}

}  // namespace

TEST_CASE("both ends agree, obey both policies, and give one reason, as rail after rail fails") {
    int with_route = 0, with_several = 0;
    for (unsigned seed = 0; seed < 2000; ++seed) {
        INFO("seed " << seed);
        Dice dice(seed);
        const Promise &ours = promises[dice.below(promises.size())],
                      &theirs = promises[dice.below(promises.size())];
        Card a = dice.some_card(0, ours), b = dice.some_card(1, theirs);
        if (dice.below(6) == 0) std::tie(b.host_id, b.ports) = std::tie(a.host_id, a.ports);
        if (dice.below(4) == 0) a.rank = b.rank = -1;
        REQUIRE(runtime::decode<Card>(runtime::encode(a)) == a);

        std::vector<RailFailure> failed_here, failed_there;
        for (;;) {
            const Route here = select_route(a, b, failed_here);
            Route there = select_route(b, a, failed_there);
            REQUIRE(is_well_formed(here));
            REQUIRE(obeys(here, a, ours));
            REQUIRE(obeys(there, b, theirs));
            REQUIRE(reasons(here) == reasons(there));
            if (a.policy.negotiate_rate && b.policy.negotiate_rate)
                REQUIRE(here == mirrored(there));
            REQUIRE(ways(offered(here)) == ways(offered(mirrored(there))));
            if (here.rails.empty()) break;

            with_route += failed_here.empty() ? 1 : 0;
            with_several += here.rails.size() > 1 ? 1 : 0;
            const RailInfo& rail = here.rails[dice.below(here.rails.size())];
            failed_here.push_back({rail.transport, rail.port, rail.remote_port, "cut"});
            failed_there.push_back({rail.transport, rail.remote_port, rail.port, "cut"});
            REQUIRE(failed_here.size() < 100);
        }
    }
    CHECK(with_route > 500);
    CHECK(with_route < 1800);
    CHECK(with_several > 50);
}

TEST_CASE("a card with damaged bytes still gets a well-formed route") {
    int decoded = 0;
    for (unsigned seed = 0; seed < 4000; ++seed) {
        INFO("seed " << seed);
        Dice dice(seed);
        const Card own = dice.some_card(0, promises[0]);
        runtime::Blob bytes =
            runtime::encode(dice.some_card(1, promises[dice.below(promises.size())]));
        for (int i = 0; i < 4; ++i) {
            bytes[dice.below(bytes.size())] = static_cast<std::byte>(dice.below(256));
        }
        const std::optional<Card> strange = runtime::decode<Card>(bytes);
        if (!strange) continue;
        ++decoded;
        REQUIRE(is_well_formed(select_route(own, *strange)));
        REQUIRE(is_well_formed(select_route(*strange, own)));
    }
    CHECK(decoded > 300);
}

}  // namespace shunt::test
