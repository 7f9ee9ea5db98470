// The platform tampers with frames, so that the real runtime misdelivers.
#include "runtime/rails/frame.hpp"
#include "sim/run/run.hpp"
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

}  // namespace
}  // namespace shunt::sim
