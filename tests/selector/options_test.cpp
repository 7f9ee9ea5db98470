#include "runtime/support/quantity.hpp"
#include "tests/selector/fixture.hpp"

namespace shunt::test {

using namespace std::chrono_literals;

namespace {

std::string in_force(const actors::Settings& settings) {
    std::vector<std::string> words;
    words.reserve(settings.choices.size());
    for (const actors::Choice& choice : settings.choices) words.push_back(choice.cited());
    return actors::joined(words, "; ");
}

}  // namespace

TEST_CASE("quantities read the same however they are spelt") {
    using namespace runtime;
    for (const char* text : {"4096", "4096B", "4KiB", " 4 kib ", "4K", "4.096kB", "4\u00a0KiB"}) {
        CHECK(parse_size(text) == 4096);
    }
    for (const char* text : {"1.5ms", "1500us", "1500 \u00b5s", "0.0015 S", "1.5e6ns"}) {
        CHECK(parse_duration(text) == 1500us);
    }
    for (const char* text :
         {"25Gb/s", "25 gbps", "25GBit/s", "25G", "25GbE", "25000Mb/s", "1xEDR"}) {
        CHECK(parse_speed(text) == Speed{25'000'000'000, 25'000'000'000});
    }
    CHECK(parse_speed("4X ddr") == Speed{20'000'000'000, 16'000'000'000});
    CHECK(exact_speed(parse_speed("QDR")) == "4xQDR");
    CHECK(exact_speed(parse_speed("2500 Mbps")) == "2.5Gb/s");
    CHECK(exact_duration(1'000'001us) == "1000001us");
    CHECK(format_size(1536) == "1.5 KiB");
    CHECK(format_duration(30s) == "30 s");

    CHECK_THROWS_WITH(parse_size("1,024B"), Contains("comma"));
    CHECK_THROWS_WITH(parse_size("-1"), Contains("negative"));
    CHECK_THROWS_WITH(parse_size("1e30"), Contains("too large"));
    CHECK_THROWS_WITH(parse_size("nan"), Contains("number"));
    CHECK_THROWS_WITH(parse_duration("30"), Contains("no unit") && Contains("30s"));
    CHECK_THROWS_WITH(parse_speed("25GB/s"), Contains("bytes or bits"));
}

TEST_CASE("each option works as a flag, as a variable and as a field") {
    const auto check = [](const actors::Settings& found) {
        CHECK(found.choices.size() == actors::option_table().size());
        CHECK(found.policy.networks.size() == 2);
        CHECK(found.policy.ports.size() == 4);
        CHECK(found.policy.handshakes == std::vector<std::string>{"cm", "oob"});
        CHECK(found.policy.rate_cap == 10'000'000'000);
        CHECK(std::pair<int, int>(found.first_tcp_port, found.last_tcp_port) ==
              std::pair(7000, 7003));
        CHECK(found.policy.ofi_provider == "psm2");
        CHECK(found.policy.max_contexts == 8);
        CHECK(found.peer_timeout == 1500ms);
        CHECK(found.join_timeout == 2min);
        CHECK(found.log_level == runtime::LogLevel::debug);
    };
    const Options fields{.enable = " IB, eth ",
                         .disable = "ib:tcp",
                         .interface = "ib0 eth0",
                         .exclude_interface = "docker*",
                         .control_interface = "10.0.0.0/8",
                         .handshake = "CM,oob",
                         .rate = "10 Gb/s",
                         .ofi_provider = " PSM2",
                         .max_contexts = "8 ",
                         .ports = "7000 - 7003",
                         .peer_timeout = 1500ms,
                         .join_timeout = 2min,
                         .log = "Debug",
                         .mca = {{"btl_tcp_if_exclude", "eth1"}}};
    check(actors::resolve_settings(fields, variables({})));
    check(
        settings("--enable ib --enable=eth --disable ib:tcp --interface ib0,eth0 "
                 "--exclude-interface docker* --control-interface 10.0.0.0/8 --handshake cm,oob "
                 "--rate 10G --ports 7000-7003 --peer-timeout 1.5s --join-timeout 2min "
                 "--ofi-provider psm2 --max-contexts 8 --log debug --mca btl_tcp_if_exclude eth1"));
    const auto passed = actors::child_variables(fields, {}, variables({}));
    const Environment set(passed.begin(), passed.end());
    CHECK(set.at("SHUNT_PEER_TIMEOUT") == "1500ms");
    CHECK(set.at("SHUNT_MCA") == "btl_tcp_if_exclude=eth1");
    check(settings("", set));
}

TEST_CASE("a flag beats the file, which beats a variable") {
    const Environment set{{"SHUNT_ENABLE", "opa"},
                          {"SHUNT_RATE", "off"},
                          {"SHUNT_PORTS", "9\r\n"},
                          {"SHUNT_LOG", ""}};
    CHECK(in_force(actors::resolve_settings(flags("--mca btl tcp"),
                                            flags("--enable ib --rate auto"), variables(set))) ==
          "--mca btl tcp; --rate auto (in the file's options); SHUNT_PORTS=9");
    CHECK(in_force(settings("--disable=", {{"SHUNT_DISABLE", "ib"}})).empty());
}

TEST_CASE("a launched rank ends up with the launcher's options") {
    Environment set{{"SHUNT_ENABLE", "ib"}, {"SHUNT_MCA", "btl_tcp_if_include ib0; btl=^tcp"}};
    const auto passed = actors::child_variables(flags("--mca btl tcp,self"), {}, variables(set));
    for (const auto& [name, value] : passed) set[name] = value;
    CHECK(in_force(settings("", set)) ==
          "SHUNT_MCA btl=tcp,self; SHUNT_MCA btl_tcp_if_include=ib0");

    CHECK_NOTHROW(actors::child_variables({}, {}, variables({{"SHUNT_ENABLE", "pigeon"}})));
    CHECK_THROWS(actors::child_variables({}, {}, variables({{"SHUNT_ENABLE", "etherent"}})));
    CHECK_THROWS(actors::child_variables(flags("--enable pigeon"), {}, variables({})));
}

TEST_CASE("a wrong option gets its cause and remedy") {
    const auto [line, message] = GENERATE(table<const char*, const char*>(
        {{"--enable infinband",
          "--enable infinband: unknown network 'infinband'; did you mean 'infiniband'?"},
         {"--enable ib:verb", "did you mean 'verbs'?"},
         {"--enable opa:roce", "unknown opa qualifier 'roce'; choose from tcp, verbs, psm"},
         {"--enable tcp:ib", "write TYPE:QUALIFIER"},
         {"--enable ib:yalla", "MXM (yalla) is retired; use ib:verbs"},
         {"--enable ib:mxm", "is retired"},
         {"--mca mtl mxm", "is retired"},
         {"--enable ^ib", "use --disable"},
         {"--mca btl tcp,^openib", "only at the start"},
         {"--mca btl opneib", "did you mean 'openib'?"},
         {"--mca btl", "--mca needs NAME VALUE"},
         {"--enabel ib", "did you mean '--enable'?"},
         {"--handshake rdmcam", "did you mean 'rdmacm'?"},
         {"--interface 10.0.0.0/33", "is no subnet"},
         {"--rate fast", "or say auto or off"},
         {"--ofi-provider Shunt", "shunt's own provider"},
         {"--ofi-provider shunt;ofi_rxm", "shunt's own provider"},
         {"--ofi-provider psm,tcp", "name one provider"},
         {"--max-contexts -1", "a whole number from 0"},
         {"--max-contexts 99999999999", "a whole number from 0"},
         {"--ports 9-8", "lower port first"},
         {"--ports 1-65536", "from 1 to 65535"},
         {"--peer-timeout 0", "above zero"},
         {"--log loud", "choose from debug"},
         {"--enable ib:tcp --disable infiniband",
          "--enable ib:tcp contradicts --disable infiniband"},
         {"--mca btl openib --disable verbs", "--mca btl openib contradicts --disable verbs"},
         {"--enable ib --mca btl tcp", "--enable ib contradicts --mca btl tcp"},
         {"--mca btl tcp --mca btl ^sm", "--mca btl tcp contradicts --mca btl ^sm"},
         {"--interface ib0 --exclude-interface ib*",
          "--interface ib0 contradicts --exclude-interface ib*"},
         {"--handshake oob --mca btl_openib_cpc_exclude oob", "oob is in both"}}));
    CHECK_THROWS_WITH(settings(line), Contains(message));
}

TEST_CASE("a contradiction names the variable in it") {
    CHECK_THROWS_WITH(settings("--enable ib", {{"SHUNT_DISABLE", "ib"}}),
                      Contains("--enable ib contradicts SHUNT_DISABLE=ib"));
}

TEST_CASE("Open MPI's settings that do nothing here get a notice") {
    const auto notices = [](const char* line, const Environment& set = {}) {
        return actors::joined(settings(line, set).notices, "\n");
    };
    CHECK(notices("--mca pml ob1") == "--mca pml ob1 has no effect on shunt");
    CHECK(notices("--mca btl ^uct,openib,ofi --mca mtl ^mxm").empty());
    CHECK_THAT(notices("--mca btl_tcp_if_inclde ib0"),
               Contains("did you mean 'btl_tcp_if_include'"));
    CHECK(notices("", {{"OMPI_MCA_btl", "tcp,self"}, {"OMPI_MCA_pml", "ob1"}}) ==
          "OMPI_MCA_btl=tcp,self steers Open MPI, not shunt; the equivalent is SHUNT_ENABLE=tcp "
          "SHUNT_DISABLE=shm");
    CHECK_THAT(notices("", {{"OMPI_MCA_btl_tcp_if_include", "ib0"}}),
               Contains("SHUNT_MCA='btl_tcp_if_include=ib0'"));
    CHECK(notices("--enable tcp", {{"OMPI_MCA_btl", "tcp,self"}}).empty());
    CHECK(settings("", {{"OMPI_MCA_btl", "junk"}}).policy == actors::Policy{});
}

}  // namespace shunt::test
