#include "shunt/error.hpp"
#include "tests/selector/fixture.hpp"

namespace shunt::test {

using actors::Card;
using actors::RailFailure;
using actors::select_route;

namespace {

class NamedTransport final : public Transport {
public:
    explicit NamedTransport(TransportInfo info) : info_(std::move(info)) {}
    TransportInfo info() const override { return info_; }
    std::unique_ptr<Listener> listen() override { throw std::logic_error("only planned"); }
    std::unique_ptr<Stream> dial(const std::string&) override {
        throw std::logic_error("only planned");
    }

private:
    TransportInfo info_;
};

Card with_transport(Card base, const TransportInfo& info, const std::string& line = "") {
    Options options = flags(line);
    options.transports = {std::make_shared<NamedTransport>(info)};
    base.policy = actors::resolve_settings(options, variables({})).policy;
    base.transports = actors::live_transports(options.transports);
    return base;
}

}  // namespace

TEST_CASE("ports pair by subnet, whatever their names and order") {
    const Route found =
        select_route(card(0, {port("eth0", "10.0.0.1/24", 1), port("eth1", "10.1.0.1/24", 4)}),
                     card(1, {port("eth0", "10.1.0.2/24", 4), port("eth1", "10.0.0.2/24", 4)}));
    CHECK(ways(found.rails) == "tcp eth1>eth0, tcp eth0>eth1");
    CHECK(found.rails[0].address == "10.1.0.1");
    CHECK(found.rails[0].remote_address == "10.1.0.2");
    CHECK(found.rails[0].share == Approx(0.8));
    CHECK(ways(found.standby) == "tcp eth1, tcp eth0");
}

TEST_CASE("a failed rail is rejected with its reason, and routed pairings move up last") {
    const Card a = card(0, {port("a", "10.0.0.1/24"), port("b", "10.1.0.1/24")});
    const Card b = card(1, {port("a", "10.0.0.2/24"), port("b", "10.1.0.2/24")});
    std::vector<RailFailure> failures{{"tcp", "a", "a", "no answer"}};
    CHECK(ways(select_route(a, b, failures).rails) == "tcp b");
    CHECK_THAT(reasons(select_route(a, b, failures)), Contains("tcp over a: no answer"));
    CHECK(select_route(a, b, failures).control.port == "b");
    failures.push_back({"tcp", "b", "b", "no answer"});
    CHECK(ways(select_route(a, b, failures).rails) == "tcp a>b, tcp b>a");
}

TEST_CASE("with no subnet in common, the ports with the likest addresses pair up") {
    const Route found = select_route(card(0, {port("a", "10.1.1.1/24"), port("b", "10.2.1.1/24")}),
                                     card(1, {port("a", "10.2.7.1/24"), port("b", "10.1.7.1/24")}));
    CHECK(ways(found.rails) == "tcp a>b, tcp b>a");
}

TEST_CASE("container bridges, repeated addresses and dead ports are never used") {
    const auto ports = [](const std::string& own) {
        std::vector made{port("docker0", "172.17.0.1/16"), port("nat", "10.0.2.15/24"),
                         port("dead", "10.9.0." + own), port("odd", "127.0.1." + own),
                         port("eth0", "10.0.0." + own)};
        made[0].host_only = true;
        made[2].up = false;
        return made;
    };
    const Route found = select_route(card(0, ports("1/24")), card(1, ports("2/24")));
    CHECK(ways(found.rails) == "tcp eth0");
    CHECK(found.standby.empty());
    CHECK(found.control.port == "eth0");
    CHECK_THAT(reasons(found), Contains("docker0 is a bridge") && Contains("dead is down") &&
                                   Contains("10.0.2.15, which both hosts hold"));
}

TEST_CASE("each pair of hosts uses the kind of address that both have") {
    const auto dialled = [](const char* ours, const char* theirs, const char* line = "") {
        const Route found =
            select_route(card(0, {port("e", ours)}, line), card(1, {port("e", theirs)}, line));
        return found.rails.empty() ? reasons(found) : found.rails[0].remote_address;
    };
    CHECK(dialled("fd00::1/64 10.0.0.1/24", "10.0.0.2/24") == "10.0.0.2");
    CHECK(dialled("10.0.0.1/24 fd00::1/64", "fe80::2/64 fd00::2/64") == "fd00::2");
    CHECK(dialled("10.0.0.1/24 fd00::1/64", "10.5.0.2/24 fd00::2/64") == "fd00::2");
    CHECK(dialled("10.0.0.1/24 fe80::1/64", "10.5.0.2/24 fe80::2/64") == "10.5.0.2");
    CHECK(dialled("10.0.0.1/24 fe80::1/64", "fd00::2/64 fe80::2/64") == "fe80::2");
    CHECK(dialled("10.0.0.1/24 fd00::1/64", "10.0.0.2/24 fd00::2/64", "--interface fd00::/8") ==
          "fd00::2");
    CHECK_THAT(dialled("10.0.0.1/24", "fd00::2/64"), Contains("no kind of address"));
}

TEST_CASE("on one host the next choice appears only when shm has failed") {
    Card a = card(0, {}), b = card(1, {});
    b.host_id = a.host_id;
    CHECK(ways(select_route(a, b).rails) == "shm");
    const Route found = select_route(a, b, std::vector<RailFailure>{{"shm", "", "", "no memory"}});
    CHECK(ways(found.rails) == "tcp lo");
    CHECK(found.rails[0].remote_address == "127.0.0.1");
    CHECK(reasons(found) == "shm: no memory");
}

TEST_CASE("a rank without an RDMA device gets TCP, and near ports come first") {
    std::vector ports{port("a", "10.0.0.1/24"), port("b", "10.1.0.1/24")};
    ports[0].verbs = "mlx5_0";
    ports[0].far = true;
    const Route found =
        select_route(card(0, ports), card(1, {port("a", "10.0.0.2/24"), port("b", "10.1.0.2/24")}));
    CHECK(ways(found.rails) == "tcp b, tcp a");
    CHECK_THAT(reasons(found), Contains("verbs: rank 1 has no RDMA device"));
}

TEST_CASE("RoCE's path MTU leaves room for its headers, and iWARP needs rdmacm") {
    Card a = card(0, {port("e", "10.0.0.1/24")}), b = card(1, {port("e", "10.0.0.2/24")});
    a.ports[0].verbs = b.ports[0].verbs = "dev0";
    a.ports[0].mtu = 9000;
    CHECK(select_route(a, b).rails.at(0).mtu == 1024);
    b.ports[0].mtu = 9000;
    CHECK(select_route(a, b).rails.at(0).mtu == 4096);
    a.ports[0].iwarp = b.ports[0].iwarp = true;
    a.policy = settings("--handshake oob,cm,rdmacm").policy;
    CHECK(select_route(a, b).rails.at(0).handshake == "rdmacm");
    b.policy = settings("--handshake xoob").policy;
    CHECK_THAT(reasons(select_route(a, b)), Contains("no handshake in common"));
}

TEST_CASE("hosts with hundreds of ports run out of candidates after a few tries") {
    Card a = card(0, {}), b = card(1, {});
    for (int i = 0; i < 200; ++i) {
        a.ports.push_back(port("v" + std::to_string(i), "fe80::a:" + std::to_string(i) + "/64"));
        b.ports.push_back(port("v" + std::to_string(i), "fe80::b:" + std::to_string(i) + "/64"));
    }
    a.ports.push_back(port("eth0", "10.0.0.1/24"));
    b.ports.push_back(port("eth0", "10.0.0.2/24"));
    CHECK(ways(select_route(a, b).rails) == "tcp eth0");
    std::vector<RailFailure> failures;
    for (Route found; !(found = select_route(a, b, failures)).rails.empty();) {
        failures.push_back({"tcp", found.rails[0].port, found.rails[0].remote_port, "no answer"});
        REQUIRE(failures.size() <= 32);
    }
}

TEST_CASE("control prefers Ethernet, and takes only what the options allow") {
    std::vector ports{port("ib0", "172.20.0.1/16", 100), port("ll", "fe80::1/64"),
                      port("eth0", "fe80::2/64 10.0.0.1/24", 1), port("bare", "")};
    ports[0].type = "ib";
    const auto names = [&](const char* line) {
        std::string text;
        for (const auto& found : actors::control_ports(card(0, ports, line))) {
            text += found.name + '=' + found.addresses.at(0).ip.text() + ' ';
        }
        return text;
    };
    CHECK(names("--disable eth") == "eth0=10.0.0.1 ib0=172.20.0.1 ll=fe80::1 ");
    CHECK(names("--interface eth0 --control-interface ib0") == "ib0=172.20.0.1 ");
    CHECK(names("--exclude-interface ib*,ll") == "eth0=10.0.0.1 ");
}

TEST_CASE("a program's transport is ranked by its costs, and answers to its names") {
    using namespace std::chrono_literals;
    const Card a = card(0, {port("e", "10.0.0.1/24")}), b = card(1, {port("e", "10.0.0.2/24")});
    const auto chosen = [&](const TransportInfo& info, const char* line = "") {
        return ways(select_route(with_transport(a, info, line), with_transport(b, info)).rails);
    };
    const TransportInfo fast{"Laser", "optic", {"light"}, false, 1us, 100};
    const TransportInfo slow{"pigeon", "bird", {}, false, 1s, 1};
    CHECK(chosen(fast) == "Laser");
    CHECK(chosen(fast, "--disable light") == "tcp e");
    CHECK(chosen(slow) == "tcp e");
    CHECK(chosen(slow, "--enable bird:pigeon") == "pigeon");
    CHECK(chosen({"pipe", "local", {}, true, 1us, 100}) == "tcp e");
    CHECK_THAT(reasons(select_route(a, with_transport(b, fast))),
               Contains("rank 0 cannot use Laser"));
    CHECK_THROWS_WITH(chosen(slow, "--enable pidgeon"), Contains("did you mean 'pigeon'"));
    CHECK_THROWS_WITH(chosen({"tcp", "eth"}), Contains("'tcp' is taken"));
    CHECK_THROWS_WITH(chosen({"a,b", "eth"}), Contains("use letters"));
}

TEST_CASE("what the user named and the endpoint lacks is told") {
    const auto wishes = [](const char* line) {
        Card own = card(0, {port("eth0", "10.0.0.1/24")}, line);
        own.transports = actors::live_transports({});
        return actors::joined(actors::unmet_wishes(own), "\n");
    };
    CHECK(
        wishes("--enable eth,tcp,vader,self --interface eth0,lo --exclude-interface ib9").empty());
    CHECK(wishes("--enable ib,eth") ==
          "--enable ib,eth: ib cannot be used: this host has no port for it");
    CHECK_THAT(wishes("--interface eht0"), Contains("did you mean 'eth0'"));
    CHECK_THAT(wishes("--interface 10.9.0.0/16"), Contains("10.9.0.0/16"));
    CHECK_THAT(wishes("--handshake oob"), Contains("--handshake oob applies to verbs"));
}

}  // namespace shunt::test
