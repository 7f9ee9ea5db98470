// The platform tampers with frames, so that the real runtime misdelivers.
#include "api/core.hpp"
#include "runtime/rails/frame.hpp"
#include "sim/run/run.hpp"
#include "sim/run/verdict.hpp"
#include "tests/sim/fixture.hpp"

namespace shunt::sim {
namespace {

using runtime::FrameKind;
using runtime::Header;
using Edit = std::function<void(Header&, Bytes payload)>;

constexpr std::size_t message_bytes = 64;

/// Edits each written frame of that kind and length.
Result run_editing(const std::string& traffic, FrameKind kind, std::size_t length,
                   const Edit& edit) {
    const Cluster cluster = parse_cluster(cluster_text(2, 1) + traffic);
    const RunOptions options;
    Run run(cluster, "test", options, nullptr);
    run.tamper = [&](Peer /*rank*/, Bytes bytes) {
        for (; bytes.size() >= sizeof(Header) + length; bytes = bytes.subspan(1)) {
            Header header = Header::read(bytes.data());
            if (header.kind != kind || header.length != length || header.channel != 0 ||
                header.sequence > 100 || header.ack > 100 || header.tag > 100)
                continue;
            edit(header, bytes.subspan(sizeof header, length));
            std::ranges::copy(header.bytes(), bytes.begin());
        }
    };
    return run.execute();
}

Result edit_messages(const Edit& edit) {
    return run_editing(stream_text("64B", 8), FrameKind::message, message_bytes, edit);
}

/// The frame of each key carries the message with the value's number instead.
Result substitute(const std::map<std::uint64_t, std::uint64_t>& numbers) {
    std::map<std::uint64_t, std::vector<std::byte>> payloads;
    check_passed(edit_messages([&](const Header& header, Bytes payload) {
        payloads[header.data].assign(payload.begin(), payload.end());
    }));
    REQUIRE(payloads.size() == 8);
    return edit_messages([&](Header& header, Bytes payload) {
        if (!numbers.contains(header.data)) return;
        header.data = numbers.at(header.data);
        std::ranges::copy(payloads[header.data], payload.begin());
    });
}

/// The frame keeps its number and has no effect.
void neutralise(Header& header) {
    header.kind = FrameKind::credit;
    header.data = 0;
}

std::array<std::uint64_t, 4> wrongs(const Result& result) {
    CHECK(!result.passed());
    return {result.lost, result.duplicated, result.reordered, result.corrupted};
}

TEST_CASE("a dropped message is counted as lost") {
    const Result result = edit_messages([](Header& header, Bytes) {
        if (header.data == 3) neutralise(header);
    });
    CHECK(wrongs(result) == std::array<std::uint64_t, 4>{1, 0, 0, 0});
    CHECK(result.delivered == 7);
}

TEST_CASE("a message that arrives twice, in another's place, is counted") {
    CHECK(wrongs(substitute({{3, 2}})) == std::array<std::uint64_t, 4>{1, 1, 0, 0});
}

TEST_CASE("swapped messages are counted as reordered") {
    CHECK(wrongs(substitute({{2, 3}, {3, 2}})) == std::array<std::uint64_t, 4>{0, 0, 1, 0});
}

TEST_CASE("one flipped bit is counted as corruption") {
    const std::size_t offset = GENERATE(0, 31, 63);
    const Result result = edit_messages([&](const Header& header, Bytes payload) {
        if (header.data == 5) payload[offset] ^= std::byte{1};
    });
    CHECK(wrongs(result) == std::array<std::uint64_t, 4>{0, 0, 0, 1});
}

TEST_CASE("a request that never ends fails the run, which says who waits for what") {
    const Result result = run_editing(stream_text("1MiB", 1), FrameKind::accept, 0,
                                      [](Header& header, Bytes) { neutralise(header); });
    INFO(text_report(result));
    CHECK(mentions(result.failures, "the run is stuck"));
    CHECK(mentions(result.failures, "rank 0 waits for a send to rank 1"));
    CHECK(mentions(result.failures, "rank 1 waits for the rest of a message from rank 0"));
}

TEST_CASE("a descriptor that outlives its endpoint fails the run") {
    const Result result = Simulation::from_text(cluster_text(2, 1)).run([](Endpoint& self) {
        if (self.rank() == 1) core_of(self).platform->open_signal();
    });
    CHECK(result.failures.size() == 1);
    CHECK(mentions(result.failures,
                   "rank 1: after its endpoint was destroyed it still had 1 descriptors"));
}

TEST_CASE("a write to a buffer whose request has ended is found") {
    const std::string text = cluster_text(2, 1) + stream_text("64B", 1);
    const Cluster cluster = parse_cluster(text);
    Kernel kernel(cluster, 1);
    Recorder recorder(kernel);
    recorder.start();
    TrafficProgram traffic(cluster, recorder);
    traffic.on_receive = [] {};
    Endpoint* receiver = nullptr;
    std::byte* buffer = nullptr;
    check_passed(Simulation::from_text(text).run([&](Endpoint& self) {
        if (self.rank() == 1) {
            receiver = &self;
        } else {
            self.sleep_for(10ms).wait().check();
            core_of(*receiver).engine.operations().for_each_pending([&](runtime::Operation& one) {
                if (one.capacity == message_bytes) buffer = one.buffer;
            });
        }
        traffic.run(self);
    }));
    REQUIRE(buffer != nullptr);
    buffer[message_bytes - 1] = std::byte{0};
    traffic.check_buffers(0);
    CHECK(recorder.result.passed());
    traffic.check_buffers(1);
    CHECK(mentions(recorder.result.failures, "rank 1: a buffer was written after its request"));
}

TEST_CASE("a peak above a memory budget fails the run") {
    const auto peak = GENERATE(&Stats::replay_peak_bytes, &Stats::unexpected_peak_bytes);
    const Cluster cluster = parse_cluster(cluster_text(2, 1));
    Kernel kernel(cluster, 1);
    Recorder recorder(kernel);
    const Usage usage{.peers = 1, .credit_bytes = 8 << 20};
    Stats stats;
    stats.*peak = 8 << 20;
    judge_endpoint(0, usage, stats, recorder);
    CHECK(recorder.result.passed());
    stats.*peak = 10 << 20;
    judge_endpoint(0, usage, stats, recorder);
    CHECK(mentions(recorder.result.failures, "rank 0 went over its budgets"));
}

}  // namespace
}  // namespace shunt::sim
