#include "tests/conformance/cases.hpp"
#include "tests/ofi/fixture.hpp"

namespace shunt::sim {
namespace {

/// These destroy a send's request on purpose, which fails a simulation.
bool drops_sends(const conformance::Case& one) {
    return one.name == "a drop before the match is clean" ||
           one.name == "a send is dropped after the match";
}

TEST_CASE("every simulated transport conforms") {
    for (const conformance::Case& one : conformance::all_cases()) {
        DYNAMIC_SECTION(one.name) {
            const auto run = [&](const std::string& cluster, const std::string& transport,
                                 const Options& options = {}) {
                const Result result =
                    Simulation::from_text(cluster).run(one.run, {.options = options});
                CAPTURE(transport, options.handshake.value_or(""));
                if (drops_sends(one)) {
                    REQUIRE(result.failures.size() == 1);
                    CHECK(mentions(result.failures, "unfinished sends"));
                } else {
                    check_passed(result);
                }
                for (const auto& [used, bytes] : result.bytes)
                    if (used != "self") CHECK(used == transport);
            };
            if (one.also_alone) run(cluster_text(1, 1), "self");
            run(cluster_text(1, 1, one.ranks), "shm");
            run(cluster_text(one.ranks, 2), "tcp");
            run(ofi_text(one.ranks, 1), "ofi", {.enable = "psm"});
            for (const char* handshake : {"rdmacm", "cm", "oob", "xoob"})
                run(infiniband_text(one.ranks, 2), "verbs",
                    {.enable = "verbs", .handshake = handshake});
        }
    }
}

}  // namespace
}  // namespace shunt::sim
