#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/process.hpp"

namespace shunt::test {

using Catch::Contains;
using Json = nlohmann::json;

namespace {

const std::string two_networks = SHUNT_SOURCE_DIR "/tests/scenarios/two-networks.toml";

Finished command(Words words, const ProcessOptions& options = {}) {
    words.insert(words.begin(), program("shunt"));
    return run(words, options);
}

Json json_of(const Finished& finished, int status = 0) {
    INFO(finished);
    REQUIRE(finished.status == status);
    return Json::parse(finished.out);
}

/// Runs a script beside the hosts `a` and `b`. `$shunt` is the command, and `both ARGS` runs it as
/// rank 0 on `a` and rank 1 on `b`.
Finished in_lab(const std::string& script) {
    const std::string prologue = R"sh(set -e; shunt=$0
        export SHUNT_SIZE=2 SHUNT_ROOT=10.77.0.1:7000 SHUNT_KEY=lab SHUNT_PEER_TIMEOUT=5s
        both() {
          SHUNT_RANK=1 ip netns exec b "$shunt" "$@" &
          trap wait EXIT
          SHUNT_RANK=0 ip netns exec a "$shunt" "$@"
        }
    )sh";
    const std::string lab = SHUNT_SOURCE_DIR "/scripts/lab/two-hosts";
    return run({lab, "bash", "-c", prologue + script, program("shunt")});
}

const std::string add_bridges = R"sh(
    for host in a b; do
      ip -n $host link add docker0 type bridge
      ip -n $host link add inner master docker0 up type veth peer name outer
      ip -n $host addr add 172.17.0.1/16 dev docker0
      ip -n $host link set docker0 up
    done
)sh";

}  // namespace

TEST_CASE("explain --pair --json has the documented keys") {
    const Json json = json_of(command({"explain", two_networks, "--pair", "0,2", "--json"}));
    CHECK(json["from"] == 0);
    CHECK(json["to"] == 2);
    CHECK(json["control"]["port"] == "eth0");
    const Json expected = Json::parse(R"({"transport": "verbs", "port": "ib0", "remote_port": "ib0",
        "handshake": "rdmacm", "mtu": 2048, "gbps": 20, "share": 1.0})");
    for (const auto& item : expected.items())
        CHECK(json["rails"].at(0).at(item.key()) == item.value());
    CHECK(json["standby"].at(0)["port"] == "ib0");
    CHECK(json["rejected"].at(0)["transport"] == "shm");
}

TEST_CASE("explain shows 4,096 ranks on one screen, and where each option came from") {
    const Finished done = command({"explain", "/dev/stdin", "--handshake", "oob"},
                                  {.environment = {{"SHUNT_RATE", "auto"}}, .input = R"(
            options = "--peer-timeout 5s"
            network = [{ name = "lan", type = "eth" }, { name = "fabric", type = "ib" }]
            [[host]]
            name = "node"
            count = 256
            ranks = 16
            port = [{ name = "eth0", network = "lan", speed = "1Gb/s", address = "10.0.0.1/16" },
              { name = "ib0", network = "fabric", speed = "4xDDR", address = "10.1.0.1/16", verbs = "mlx4_0" }]
        )"});
    INFO(done);
    CHECK(done.status == 0);
    CHECK(lines_of(done.out).size() <= 24);
    CHECK_THAT(done.out, Contains("30,720 pairs on one host") &&
                             Contains("8,355,840 pairs across hosts") &&
                             Contains("20 Gb/s signalling, 16 payload"));
    CHECK_THAT(done.out, Contains("--handshake oob    from a flag") &&
                             Contains("--peer-timeout 5s  from the file") &&
                             Contains("SHUNT_RATE=auto    from a variable"));
}

TEST_CASE("explain exits with 1 when a pair has no route, and with 2 on bad usage") {
    const Finished none = command({"explain", two_networks, "--enable", "shm"});
    CHECK(none.status == 1);
    CHECK_THAT(none.out, Contains("NO ROUTE: 4 pairs across hosts, ranks 0-1 with ranks 2-3") &&
                             Contains("remedy: add eth:tcp to --enable"));
    CHECK(command({"explain", two_networks, "--enable", "shm", "--pair", "0,1"}).status == 0);

    const Finished no_control = command({"explain", two_networks, "--control-interface", "eht0"});
    CHECK(no_control.status == 1);
    CHECK_THAT(no_control.err, Contains("did you mean 'eth0'"));

    for (const char* flag : {"--pair=0,4", "--pair=0", "--pair=0,x", "--enable=ib:yalla"}) {
        CHECK(command({"explain", two_networks, flag}).status == 2);
    }
    CHECK(command({"explain", "/no/such.toml"}).status == 2);
    CHECK(command({"info", "--json", "--toml"}).status == 2);
}

TEST_CASE("info shows the ports of its own namespace, and why any is unusable") {
    const Json json = json_of(in_lab(add_bridges + R"sh(
        ip -n b link set eth1 down
        ip -n a link set eth0 mtu 9000
        ip -n a addr add fd00::1/64 dev eth0 nodad
        ip -n a addr add fd01::1/64 dev eth1
        ip netns exec a "$shunt" info --json
    )sh"));
    std::map<std::string, Json> ports;
    for (const Json& port : json["ports"]) ports[port["name"]] = port;
    CHECK_FALSE(ports.contains("lo"));
    CHECK_FALSE(ports.contains("inner"));
    CHECK(ports["eth0"]["usable"] == true);
    CHECK(ports["eth0"]["mtu"] == 9000);
    CHECK(ports["eth0"]["gbps"] == 10);
    CHECK_THAT(ports["eth0"]["addresses"].dump(),
               Contains("10.77.0.1/24") && Contains("fd00::1/64"));
    CHECK(ports["eth1"]["reason"] == "eth1 is down");
    CHECK_THAT(ports["eth1"]["addresses"].dump(), !Contains("fd01::1"));
    CHECK_THAT(ports["docker0"]["reason"], Contains("is a bridge"));
    CHECK(json["transports"].at(2)["reach"] == "this host, and others over eth0");
}

TEST_CASE("info --toml writes a cluster file that explain reads") {
    const Json json = json_of(in_lab(add_bridges + R"sh(
        ip netns exec a "$shunt" info --toml | sed 's/^count = 1/count = 2/' |
          "$shunt" explain /dev/stdin --pair 0,1 --json
    )sh"));
    REQUIRE(json["rails"].size() == 2);
    CHECK(json["rails"][1]["remote_address"] == "10.77.1.2");
    CHECK(command({"explain", "/dev/stdin"}, {.input = command({"info", "--toml"}).out}).status ==
          0);
}

TEST_CASE("explain without a launcher shows a working job of one rank", "[live]") {
    const Finished alone = command({"explain"});
    INFO(alone);
    CHECK(alone.status == 0);
    CHECK_THAT(alone.out, Contains("\nRank 0 to itself\n  data  self"));
}

TEST_CASE("a misspelt RDMA device gets the nearest device") {
    CHECK_THAT(command({"explain", two_networks, "--interface", "mlx4_9"}).err,
               Contains("did you mean 'mlx4_0'?"));
}

TEST_CASE("explain reports a live job on one host", "[live]") {
    const auto only_group = [](Words flags) {
        flags.insert(flags.begin(), {"run", "-n", "3"});
        flags.insert(flags.end(), {program("shunt"), "explain", "--json"});
        const Json json = json_of(command(flags));
        REQUIRE(json["groups"].size() == 1);
        CHECK(json["groups"][0]["pairs"] == 3);
        return json["groups"][0];
    };
    CHECK(only_group({})["rails"].at(0)["transport"] == "shm");
    CHECK(only_group({"--mca", "btl", "tcp,self"})["rails"].at(0)["port"] == "lo");
    CHECK_THAT(command({"explain"}).out, Contains("Rank 0 to itself"));
}

TEST_CASE("explain reports the rails of a live job across hosts", "[live]") {
    const Json json = json_of(in_lab(add_bridges + "both explain --pair 1,0 --json"));
    REQUIRE(json["rails"].size() == 2);
    CHECK(json["rails"][0]["remote_address"] == "10.77.0.1");
    CHECK_THAT(json["rejected"].dump(), Contains("docker0 is a bridge"));
}

TEST_CASE("explain says why a live job has no route", "[live]") {
    const Json json = json_of(in_lab("both explain --enable shm --json"), 1);
    CHECK_THAT(json["groups"].at(0)["rejected"].dump(), Contains("is ruled out by --enable shm"));
}

}  // namespace shunt::test
