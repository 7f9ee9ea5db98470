// Probes, cancellation and error entries.
#include "tests/provider/fixture.hpp"

namespace shunt::test {
namespace {

TEST_CASE("peek, claim and discard") {
    const Nodes nodes({.transport = GENERATE("shm", "tcp")});
    const auto& [a, b, to_b, to_a] = nodes;
    const std::size_t size = GENERATE(std::size_t{10}, long_size);
    fi_context context{}, second{};
    CHECK(b.receive_with(FI_PEEK, to_a, 1, &context) == 0);
    const Entry miss = b.next();
    CHECK((miss.err == FI_ENOMSG && miss.op_context == &context));

    const std::array sent{text_of(size, 0), text_of(size, 1), text_of(size, 2), text_of(size, 3)};
    for (const Text& text : sent) a.send(to_b, 1, text);
    CHECK(fi_tinjectdata(a.ep, "xy", 2, 77, to_b, 2) == 0);
    const Entry seen = b.await(to_a, 2);
    CHECK((seen.len == 2 && seen.tag == 2 && seen.data == 77 && seen.source == to_a));
    CHECK((seen.buf == nullptr && seen.flags == (FI_TAGGED | FI_RECV | FI_REMOTE_CQ_DATA)));

    // The first is claimed, the second discarded, and the third claimed and then discarded.
    for (const auto& [flags, used] : {std::pair{FI_PEEK | FI_CLAIM, &context},
                                      {FI_PEEK | FI_DISCARD, &second},
                                      {FI_PEEK | FI_CLAIM, &second},
                                      {FI_CLAIM | FI_DISCARD, &second}}) {
        CHECK(nodes.b.receive_with(flags, FI_ADDR_UNSPEC, 1, used) == 0);
        const Entry entry = nodes.b.next();
        CHECK((entry.err == 0 && entry.op_context == used && entry.len == size));
    }
    Text got(size, ' ');
    b.receive(to_a, 1, got);
    CHECK((b.next().err == 0 && got == sent[3]));
    CHECK(b.receive_with(FI_CLAIM, 999, 0, &context, {{got.data(), 3}, {&got[3], size - 3}}) == 0);
    const Entry fetched = b.next();
    CHECK((fetched.op_context == &context && fetched.tag == 1 && got == sent[0]));
    for (std::size_t i = 0; i < sent.size(); ++i) CHECK(a.next().err == 0);

    CHECK((b.receive_with(FI_CLAIM, to_a, 1, &context) == 0 && b.next().err == FI_EINVAL));
    CHECK(b.receive_with(FI_DISCARD, to_a, 1, &context) == -FI_EBADFLAGS);
    CHECK(b.receive_with(FI_PEEK | FI_CLAIM, to_a, 2, nullptr) == -FI_EINVAL);
}

TEST_CASE("a truncated message fills the buffer, and its entry says how much was left") {
    const Nodes nodes({.transport = GENERATE("shm", "tcp")});
    const auto& [a, b, to_b, to_a] = nodes;
    const Text sent = text_of(GENERATE(std::size_t{10}, long_size));
    Text got(6, ' ');
    CHECK(fi_tsenddata(a.ep, sent.data(), sent.size(), nullptr, 5, to_b, 3, nullptr) == 0);
    b.receive(to_a, 3, got);
    fi_cq_err_entry error{};
    CHECK(fi_cq_sread(b.cq, &error, 1, nullptr, 60'000) == -FI_EAVAIL);
    CHECK(fi_cq_read(b.cq, &error, 1) == -FI_EAVAIL);
    std::array<char, 8> words{};
    error.err_data = words.data();
    error.err_data_size = words.size();
    REQUIRE(fi_cq_readerr(b.cq, &error, 0) == 1);
    CHECK((error.err == FI_ETRUNC && error.op_context == &got && got == sent.substr(0, 6)));
    CHECK((error.len == 6 && error.olen == sent.size() - 6 && error.tag == 3 && error.data == 5));
    CHECK((error.err_data_size == words.size() && std::strlen(words.data()) == 7));
    CHECK(fi_cq_readerr(b.cq, &error, 0) == -FI_EAGAIN);
    CHECK(a.next().err == 0);
}

TEST_CASE("cancelling ends what has not matched, and loses no message") {
    const Nodes nodes({.transport = GENERATE("shm", "tcp")});
    const auto& [a, b, to_b, to_a] = nodes;
    Text sent = text_of(long_size), got(long_size, ' ');
    b.receive(to_a, 1, got);
    CHECK((fi_cancel(&b.ep->fid, &sent) == 0 && b.quiet()));
    CHECK(fi_cancel(&b.ep->fid, &got) == 0);
    Entry entry = b.next();
    CHECK((entry.err == FI_ECANCELED && entry.op_context == &got));
    CHECK(entry.flags == (FI_TAGGED | FI_RECV));

    a.send(to_b, 2, sent, &sent);
    b.await(to_a, 2);
    CHECK(fi_cancel(&a.ep->fid, &sent) == 0);
    entry = a.next();
    CHECK((entry.err == FI_ECANCELED && entry.op_context == &sent));

    a.send(to_b, 1, sent);
    b.await(to_a, 1);
    b.receive(to_a, 1, got);
    CHECK(fi_cancel(&b.ep->fid, &got) == 0);
    CHECK((b.next().err == 0 && a.next().err == 0 && got == sent));
}

TEST_CASE("operations that name a peer that has gone fail, and say why") {
    Nodes nodes({.transport = GENERATE("shm", "tcp")});
    auto& [a, b, to_b, to_a] = nodes;
    Text buffer(1, ' '), never_received = text_of(long_size);
    a.receive(to_b, 1, buffer);
    b.send(to_a, 2, never_received);
    a.await(to_b, 2);
    b.close_endpoint();
    CHECK(b.quiet());
    const Entry entry = a.next();
    CHECK((entry.err == FI_ENOTCONN && entry.op_context == &buffer));
    CHECK_THAT(entry.words, Catch::Contains("closed"));
    a.send(to_b, 1, buffer, &buffer);
    CHECK(a.next().err == FI_ENOTCONN);
    CHECK(fi_tinject(a.ep, "", 0, to_b, 1) == -FI_ENOTCONN);
}

TEST_CASE("an inject that fails later is reported under its endpoint's context") {
    Nodes nodes;
    nodes.b.close_endpoint();
    CHECK(fi_tinject(nodes.a.ep, "", 0, nodes.to_b, 1) == 0);
    const Entry entry = nodes.a.next();
    CHECK((entry.err == FI_ECONNREFUSED && entry.op_context == &nodes.a));
}

}  // namespace
}  // namespace shunt::test
