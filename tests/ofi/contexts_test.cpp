#include "tests/ofi/fixture.hpp"

namespace shunt::sim {
namespace {

using Counts = std::vector<int>;

/// Every rank's route to every other, once all are connected.
struct Routes {
    Result result;
    std::map<std::pair<Peer, Peer>, Route> of;

    /// Counts the pairs whose first rail starts with these words, and checks that their ends agree.
    int pairs_on(const std::string& way) const {
        int count = 0;
        for (const auto& [ends, route] : of) {
            const RailInfo& rail = route.rails.at(0);
            const RailInfo& back = of.at({ends.second, ends.first}).rails.at(0);
            if (rail.transport != back.transport || rail.port != back.remote_port)
                FAIL("ranks " << ends.first << " and " << ends.second << " disagree");
            if (ends.first < ends.second && (rail.transport + ' ' + rail.port).starts_with(way))
                ++count;
        }
        return count;
    }

    /// Counts the routes over TCP that give this reason.
    std::ptrdiff_t fallbacks_saying(const std::string& words) const {
        return std::ranges::count_if(of, [&](const auto& entry) {
            return entry.second.rails.at(0).transport == "tcp" &&
                   mentions(reasons(entry.second), words);
        });
    }
};

Routes all_routes(Simulation simulation, const Options& options = {}) {
    Routes routes;
    routes.result = simulation.run(
        [&](Endpoint& self) {
            for (Peer peer = 0; peer < self.size(); ++peer) {
                if (peer != self.rank()) routes.of[{self.rank(), peer}] = self.route(peer);
            }
            self.barrier().wait().check();
        },
        {.options = options});
    check_passed(routes.result);
    return routes;
}

TEST_CASE("contexts-one-host.toml uses shm and opens no context") {
    for (const RunOptions& options :
         {RunOptions{}, RunOptions{.options = {.mca = {{"btl", "sm"}, {"mtl", "psm"}}}},
          RunOptions{.seed = 2, .chaos = Chaos::faults}}) {
        const Result result = scenario("contexts-one-host").run(options);
        check_delivered(result);
        CHECK(bytes_on(result, "shm") == 2 * 32 * 31 * 4096);
        CHECK(bytes_on(result, "ofi") + bytes_on(result, "tcp") == 0);
        CHECK(contexts_of(result) == Counts{0});
    }
}

TEST_CASE("contexts-two-hosts.toml delivers over shm, PSM and TCP") {
    const Result result = scenario("contexts-two-hosts").run();
    check_delivered(result);
    CHECK(contexts_of(result) == Counts{16, 16});
    constexpr std::uint64_t pair_bytes = 2 * 2 * 4096;
    CHECK(bytes_on(result, "shm") == 992 * pair_bytes);
    CHECK(bytes_on(result, "ofi") == 256 * pair_bytes);
    CHECK(bytes_on(result, "tcp") == 768 * pair_bytes);
}

TEST_CASE("contexts-two-hosts.toml delivers under chaos") {
    const Result result = scenario("contexts-two-hosts").run({.chaos = Chaos::faults});
    check_delivered(result);
    CHECK(contexts_of(result) == Counts{16, 16});
    CHECK(bytes_on(result, "ofi") > 0);
}

TEST_CASE("in contexts-two-hosts.toml both ends agree, and say that the contexts ran out") {
    const Routes routes = all_routes(scenario("contexts-two-hosts"));
    CHECK(routes.pairs_on("shm") == 992);
    CHECK(routes.pairs_on("ofi ib0") == 256);
    CHECK(routes.pairs_on("tcp ib0") == 768);
    CHECK(routes.fallbacks_saying("ran out of PSM contexts: it has 16") == 2 * 768);
}

TEST_CASE("with two adapters a host, all 32 ranks get a context") {
    const Routes routes = all_routes(Simulation::from_text(ofi_text(2, 32, 2)));
    CHECK(contexts_of(routes.result) == Counts{32, 32});
    CHECK(routes.pairs_on("ofi") == 1024);
}

TEST_CASE("contexts are spread over adapters that have room to spare") {
    const Routes routes = all_routes(Simulation::from_text(ofi_text(2, 4, 2)));
    CHECK(routes.pairs_on("ofi fab0") == 8);
    CHECK(routes.pairs_on("ofi fab1") == 8);
}

TEST_CASE("--max-contexts leaves the rest for other jobs") {
    const int most = GENERATE(0, 3);
    const Routes routes = all_routes(Simulation::from_text(ofi_text(2, 5, 2)),
                                     {.max_contexts = std::to_string(most)});
    CHECK(contexts_of(routes.result) == Counts{most, most});
    CHECK(routes.pairs_on("ofi") == most * most);
    CHECK(routes.fallbacks_saying("--max-contexts allows") == 2 * (25 - most * most));
}

TEST_CASE("a second job runs while another holds every context") {
    const std::string taken = "psm_contexts = 16, psm_taken = 16";
    const Result alone =
        Simulation::from_text(ofi_text(1, 32, 1, taken) + all_to_all_text("4KiB", 2))
            .run({.options = {.enable = "psm"}});
    check_all_on(alone, "shm");
    const Routes across = all_routes(Simulation::from_text(ofi_text(2, 2, 1, taken)));
    CHECK(across.fallbacks_saying("ran out of PSM contexts") == 8);
}

TEST_CASE("only a rank with a peer on another host takes a context") {
    const std::string text = ofi_text(2, 8) +
                             "[[traffic]]\npattern = 'stream'\nfrom = 7\nto = 12\nsize = '1KiB'\n"
                             "count = 4\n" +
                             stream_text("1KiB", 4);
    CHECK(contexts_of(Simulation::from_text(text).run()) == Counts{1, 1});
    CHECK(contexts_of(Simulation::from_text(text).run({.options = {.disable = "psm"}})) ==
          Counts{0, 0});
}

TEST_CASE("with only PSM allowed, a rank without a context gets the reason as its error") {
    std::vector<std::string> errors;
    Simulation::from_text(ofi_text(2, 1, 1, "psm_contexts = 2, psm_taken = 2"))
        .run(
            [&](Endpoint& self) {
                errors.push_back(self.send(1 - self.rank(), 0, ConstBytes{}).wait().message());
            },
            {.options = {.enable = "psm"}});
    REQUIRE(errors.size() == 2);
    for (const std::string& error : errors)
        CHECK_THAT(error,
                   Catch::Contains("no route") && Catch::Contains("ran out of PSM contexts"));
}

}  // namespace
}  // namespace shunt::sim
