#include <unistd.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/report/sample.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {

using Catch::Contains;
using Catch::VectorContains;
using Json = nlohmann::json;

namespace {

const std::string markup = R"(</title></svg><img src=x onerror="f('1');"><script>&amp;<!--)";

/// What inspect.html finds in the folder's report.html, after the checks that every page must pass.
Json render(const TemporaryFolder& folder) {
    const std::string path = folder.path();
    std::filesystem::copy(SHUNT_SOURCE_DIR "/tests/report/inspect.html", path);
    Words command{"chromium",
                  "--headless",
                  "--disable-gpu",
                  "--disable-quic",
                  "--no-first-run",
                  "--disable-background-networking",
                  "--disable-component-update",
                  "--disable-sync",
                  "--allow-file-access-from-files",
                  "--user-data-dir=" + path + "/profile",
                  "--dump-dom",
                  "file://" + path + "/inspect.html"};
    // Chromium refuses to start as root with its sandbox on.
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    const Finished browser = run(command, {.environment = {{"HOME", path}}});
    INFO(browser);
    REQUIRE(browser.status == 0);
    const std::size_t start = browser.out.find("<body>{"), end = browser.out.rfind('}');
    REQUIRE(start != std::string::npos);
    Json page = Json::parse(browser.out.substr(start + 6, end - start - 5));

    CHECK_THAT(page["tags"].get<Words>(), !VectorContains<std::string>("script") &&
                                              !VectorContains<std::string>("img") &&
                                              !VectorContains<std::string>("link"));
    CHECK_THAT(page["attributes"].get<Words>(),
               !VectorContains<std::string>("src") && !VectorContains<std::string>("onerror"));
    CHECK(page["broken_links"] == Json::array());
    CHECK(page["clipped"] == Json::array());
    CHECK(page["scrolls_sideways"] == false);
    return page;
}

Json render(const sim::Result& result) {
    const TemporaryFolder folder;
    std::ofstream(folder.path() / "report.html") << sim::html_report(result);
    return render(folder);
}

}  // namespace

TEST_CASE("a browser draws every section, and shows users' markup as text", "[.][browser]") {
    const Json page = render(sample_result(2, markup));
    CHECK(page["title"] == "failover.toml" + markup + ": passed · shunt sim");
    CHECK_THAT(page["verdict"], Contains("Passed. 101,200 of 101,200 messages arrived") &&
                                    Contains("met no traffic" + markup));
    CHECK(page["sections"].get<Words>() ==
          Words{"Throughput per rail", "Timeline", "Traffic", "Topology", "Ports", "Handshakes"});
    CHECK(page["hosts"] == 2);
    CHECK(page["port_hosts"][0] == "node0" + markup);
    CHECK(page["rails"][1] == "tcp ib0" + markup);
    CHECK(page["curve_heights"][1] > 50);
    REQUIRE(page["faults_at"].size() == 1);
    CHECK(page["faults_at"][0].get<double>() == Approx(0.4 / 2).margin(0.005));
    CHECK(page["route_changes"] == 2);
    CHECK(page["events"].size() == 8);
    CHECK(page["charts"] == 2);
    CHECK(page["messages"] == 6);
    CHECK(page["dropped"] == 1);
    CHECK(page["left_out"] == Json::array());
}

TEST_CASE("shunt sim --report draws a failover on hosts whose name is markup", "[.][browser]") {
    const TemporaryFolder folder;
    const std::string file = folder.path() / "cluster.toml";
    std::ofstream(file) << R"(
        network = [{ name = "lan", type = "eth" }, { name = "fabric", type = "ib" }]
        traffic = [{ pattern = "stream", from = 0, to = 1, size = "1MiB", count = 100 }]
        fault = [{ at = "20ms", kind = "link-down", port = ''')"
                        << markup << R"(1:ib0''' }]
        [[host]]
        name = ''')" << markup
                        << R"('''
        count = 2
        port = [
          { name = "eth0", network = "lan", speed = "1Gb/s", address = "192.168.1.1/24" },
          { name = "ib0", network = "fabric", speed = "4xSDR", address = "172.20.1.1/16" },
        ])";
    const Finished simulated =
        run({program("shunt"), "sim", file, "--report", folder.path() / "report.html"});
    INFO(simulated);
    REQUIRE(simulated.status == 0);

    const Json page = render(folder);
    CHECK_THAT(page["verdict"], Contains("Passed. 100 of 100 messages arrived, with 1 fault."));
    CHECK(page["hosts"] == 2);
    CHECK(page["port_hosts"][0] == markup + "0");
    CHECK_THAT(page["rails"].get<Words>(), Catch::UnorderedEquals(Words{"tcp eth0", "tcp ib0"}));
    CHECK(page["faults_at"].size() == 1);
    CHECK(page["route_changes"] >= 1);
    CHECK_THAT(page["events"].get<Words>(), VectorContains<std::string>("failover"));
    CHECK(page["charts"] >= 1);
    CHECK(page["messages"] >= 2);
}

TEST_CASE("a page of 4,096 ranks keeps what matters, and says what it left out", "[.][browser]") {
    const Json page = render(sample_result(4096));
    CHECK(page["hosts"] == 1);
    CHECK(page["events"].size() == 500);
    CHECK_THAT(page["events"].get<Words>(), VectorContains<std::string>("failback"));
    CHECK(page["charts"] == 200);
    CHECK(page["dropped"] == 1);
    CHECK_THAT(page["left_out"].dump(), Contains("3,602 events") && Contains("12,256 ports") &&
                                            Contains("3,896 other handshakes"));
}

}  // namespace shunt::test
