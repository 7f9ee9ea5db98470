// Sends and receives that succeed.
#include <random>
#include <set>

#include "tests/provider/fixture.hpp"

namespace shunt::test {
namespace {

TEST_CASE("a tagged message arrives with its length, tag, data and source") {
    const Nodes nodes({.transport = GENERATE("shm", "tcp")});
    const auto& [a, b, to_b, to_a] = nodes;
    for (const std::size_t size : std::array<std::size_t, 4>{0, 1, 5000, long_size}) {
        Text sent = text_of(size), got(size + 1, '!');
        b.receive(to_a, ~0xFFULL, got, 0xFF);
        REQUIRE(fi_tsenddata(a.ep, sent.data(), size, nullptr, 0xFFFFFFFF, to_b, ~1ULL, &sent) ==
                0);
        const Entry received = b.next(), done = a.next();
        CHECK((received.op_context == &got && received.len == size && received.tag == ~1ULL));
        CHECK(received.flags == (FI_TAGGED | FI_RECV | FI_REMOTE_CQ_DATA));
        CHECK((received.data == 0xFFFFFFFF && received.source == to_a && got == sent + '!'));
        CHECK((done.op_context == &sent && done.flags == (FI_TAGGED | FI_SEND) && done.err == 0));
    }
}

TEST_CASE("each untagged call works, and never matches a tagged one") {
    const Nodes nodes;
    const auto& [a, b, to_b, to_a] = nodes;
    Text tagged(8, ' '), sent = "abcd", got(4, ' ');
    b.receive(FI_ADDR_UNSPEC, 0, tagged, ~0ULL);
    const std::array<iovec, 2> out{{{sent.data(), 1}, {&sent[1], 3}}},
        in{{{got.data(), 3}, {&got[3], 1}}};
    const fi_msg outgoing{out.data(), nullptr, 2, to_b, nullptr, 0};
    const fi_msg incoming{in.data(), nullptr, 2, to_a, &got, 0};
    CHECK(fi_send(a.ep, sent.data(), 4, nullptr, to_b, nullptr) == 0);
    CHECK(fi_sendv(a.ep, out.data(), nullptr, 2, to_b, nullptr) == 0);
    CHECK(fi_inject(a.ep, sent.data(), 4, to_b) == 0);
    CHECK(fi_sendmsg(a.ep, &outgoing, FI_REMOTE_CQ_DATA | FI_INJECT) == 0);
    CHECK(fi_senddata(a.ep, sent.data(), 4, nullptr, 1, to_b, nullptr) == 0);
    CHECK(fi_injectdata(a.ep, sent.data(), 4, 2, to_b) == 0);
    for (std::uint64_t i = 0; i < 6; ++i) {
        std::ranges::fill(got, ' ');
        CHECK((i % 3 == 0   ? fi_recv(b.ep, got.data(), 4, nullptr, to_a, &got)
               : i % 3 == 1 ? fi_recvv(b.ep, in.data(), nullptr, 2, to_a, &got)
                            : fi_recvmsg(b.ep, &incoming, 0)) == 0);
        const Entry entry = b.next();
        CHECK((entry.op_context == &got && entry.len == 4 && got == sent));
        CHECK(entry.flags == (FI_MSG | FI_RECV | (i < 3 ? 0 : FI_REMOTE_CQ_DATA)));
        CHECK((i < 3 || entry.data == i - 3));
    }
    for (int i = 0; i < 4; ++i) CHECK(a.next().flags == (FI_MSG | FI_SEND));
    CHECK((a.quiet() && b.quiet()));
}

TEST_CASE("without FI_DIRECTED_RECV a receive's address is ignored") {
    const Nodes nodes({.caps = FI_TAGGED});
    Text got(1, ' ');
    nodes.b.receive(1234, 1, got);
    CHECK(fi_tinject(nodes.a.ep, "x", 1, nodes.to_b, 1) == 0);
    CHECK((nodes.b.next().err == 0 && got == "x"));
}

TEST_CASE("injects keep their bytes and order while they wait, and only so many wait") {
    const Nodes nodes({.transport = GENERATE("shm", "tcp")});
    const auto& [a, b, to_b, to_a] = nodes;
    Text buffer(a.info->tx_attr->inject_size + 1, ' ');
    CHECK(fi_tinject(a.ep, buffer.data(), buffer.size(), to_b, 1) == -FI_EMSGSIZE);
    buffer.pop_back();

    std::uint64_t sent = 0;
    ssize_t result = 0;
    for (; result == 0 && sent < 100'000; sent += result == 0 ? 1 : 0) {
        std::memcpy(buffer.data(), &sent, sizeof sent);
        result = fi_tinject(a.ep, buffer.data(), buffer.size(), to_b, 1);
    }
    CHECK(result == -FI_EAGAIN);
    Text other = " ";
    CHECK(fi_tinject(a.ep, "o", 1, a.insert(a), 2) == 0);
    a.receive(FI_ADDR_UNSPEC, 2, other);
    CHECK((a.next().err == 0 && other == "o"));

    std::vector<Text> got(sent, buffer);
    for (Text& each : got) b.receive(to_a, 1, each);
    std::uint64_t right = 0;
    for (std::uint64_t i = 0; i < sent; ++i) b.next();
    for (std::uint64_t i = 0; i < sent; ++i) right += std::memcmp(got[i].data(), &i, sizeof i) == 0;
    CHECK((right == sent && a.quiet()));
    CHECK(fi_tinject(a.ep, buffer.data(), 1, to_b, 1) == 0);
}

TEST_CASE("an inject is delivered although its endpoint closes at once") {
    Nodes nodes({.transport = GENERATE("shm", "tcp")});
    CHECK(fi_tinject(nodes.a.ep, "last", 4, nodes.to_b, 1) == 0);
    nodes.a.close_endpoint();
    Text got(4, ' ');
    nodes.b.receive(nodes.to_a, 1, got);
    CHECK((nodes.b.next().err == 0 && got == "last"));
}

TEST_CASE("selective completion reports only what asks for it, and every failure") {
    const Nodes nodes({.bind_flags = FI_SELECTIVE_COMPLETION});
    const auto& [a, b, to_b, to_a] = nodes;
    Text silent = "1", loud = "2", got(1, ' '), too_small;
    b.receive(to_a, 1, got);
    b.receive(to_a, 2, too_small);
    a.send(to_b, 1, silent);
    CHECK(a.send_with(FI_COMPLETION, to_b, 2, loud) == 0);
    CHECK(a.next().op_context == &loud);
    const Entry failure = b.next();
    CHECK((failure.op_context == &too_small && failure.err == FI_ETRUNC && got == silent));
    CHECK((a.quiet() && b.quiet()));

    std::uint64_t flags = FI_TRANSMIT | FI_COMPLETION;
    CHECK(fi_control(&a.ep->fid, FI_SETOPSFLAG, &flags) == 0);
    flags = FI_TRANSMIT;
    CHECK((fi_control(&a.ep->fid, FI_GETOPSFLAG, &flags) == 0 && flags == FI_COMPLETION));
    CHECK(a.send_with(0, to_b, 3, silent) == 0);
    a.send(to_b, 3, loud, &loud);
    CHECK((a.next().op_context == &loud && a.quiet()));
}

TEST_CASE("a send that asks for a strong completion ends only after its match") {
    const Nodes nodes;
    const auto& [a, b, to_b, to_a] = nodes;
    Text sent = "x", got = " ";
    const std::uint64_t level = GENERATE(FI_DELIVERY_COMPLETE, FI_MATCH_COMPLETE);
    CHECK(a.send_with(level, to_b, 1, sent) == 0);
    b.await(to_a, 1);
    CHECK(a.quiet());
    b.receive(to_a, 1, got);
    CHECK((a.next().op_context == &sent && b.next().err == 0 && got == sent));
    CHECK(a.send_with(FI_TRANSMIT_COMPLETE, to_b, 1, sent) == -FI_EBADFLAGS);
    CHECK(a.send_with(FI_FENCE, to_b, 1, sent) == -FI_EBADFLAGS);
}

TEST_CASE("a queue gives each format, and holds any number of entries") {
    const auto [format, words] =
        GENERATE(table<fi_cq_format, std::size_t>({{FI_CQ_FORMAT_CONTEXT, 1},
                                                   {FI_CQ_FORMAT_MSG, 3},
                                                   {FI_CQ_FORMAT_DATA, 5},
                                                   {FI_CQ_FORMAT_TAGGED, 6}}));
    const Node node({.format = format});
    const fi_addr_t self = node.insert(node);
    std::array<char, 1000> contexts{};
    std::vector<void*> entries(contexts.size() * words + 1, &entries);
    for (char& context : contexts) REQUIRE(fi_send(node.ep, "", 0, nullptr, self, &context) == 0);
    std::size_t read = 0;
    while (read < contexts.size()) {
        const ssize_t count = fi_cq_sread(node.cq, &entries[read * words], 300, nullptr, 60'000);
        REQUIRE((count > 0 && count <= 300));
        read += static_cast<std::size_t>(count);
    }
    std::set<void*> seen;
    for (std::size_t i = 0; i < read; ++i) seen.insert(entries[i * words]);
    CHECK((seen.size() == read && *seen.begin() == contexts.data() &&
           *seen.rbegin() == &contexts.back()));
    CHECK(entries.back() == &entries);
}

TEST_CASE("random traffic matches in order within each tag") {
    const Nodes nodes({.transport = GENERATE("shm", "tcp")});
    const auto& [a, b, to_b, to_a] = nodes;
    std::mt19937 random(GENERATE(1U, 2U));
    constexpr std::size_t count = 300, tags = 5;
    std::vector<Text> sent(count), got(count);
    std::vector<std::size_t> order(count);
    for (std::size_t i = 0; i < count; ++i) {
        sent[i] = text_of(random() % (std::size_t{2} << random() % 17), i);
        got[i].resize(sent[i].size());
        order[i] = i % tags;
    }
    std::ranges::shuffle(order, random);
    std::array<std::size_t, tags> posted{};
    for (std::size_t i = 0; i < count; ++i) {
        const bool inject = sent[i].size() <= 256 && random() % 2 == 0;
        REQUIRE(a.send_with(inject ? FI_INJECT : 0, to_b, i % tags, sent[i]) == 0);
        const std::size_t tag = order[i];
        b.receive(random() % 2 == 0 ? to_a : FI_ADDR_UNSPEC, tag, got[tag + tags * posted[tag]++]);
    }
    for (std::size_t i = 0; i < count; ++i) REQUIRE((b.next().err == 0 && a.next().err == 0));
    CHECK((got == sent && a.quiet() && b.quiet()));
}

}  // namespace
}  // namespace shunt::test
