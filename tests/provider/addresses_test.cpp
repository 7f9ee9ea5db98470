// Address vectors, and which peer an index stands for.
#include <deque>
#include <list>

#include "tests/provider/fixture.hpp"

namespace shunt::test {
namespace {

TEST_CASE("a vector fills its lowest free index, and reports what is no address") {
    const Node node, first, second;
    const std::array names{first.name(), Name{}, second.name()};
    std::array<fi_addr_t, 3> indexes{};
    std::array<int, 3> errors{};
    CHECK(fi_av_insert(node.av, names.data(), 3, indexes.data(), FI_SYNC_ERR, errors.data()) == 2);
    CHECK(indexes == std::array<fi_addr_t, 3>{0, FI_ADDR_NOTAVAIL, 1});
    CHECK(errors == std::array{0, FI_EINVAL, 0});

    Name found{};
    std::size_t size = found.size();
    CHECK((fi_av_lookup(node.av, 1, found.data(), &size) == 0 && found == names[2]));
    CHECK(fi_av_remove(node.av, indexes.data(), 1, 0) == 0);
    CHECK(fi_av_remove(node.av, indexes.data(), 1, 0) == -FI_EINVAL);
    CHECK(fi_av_lookup(node.av, 0, found.data(), &size) == -FI_EINVAL);
    CHECK(fi_inject(node.ep, "", 0, 0) == -FI_EINVAL);
    CHECK(fi_send(node.ep, "", 0, nullptr, FI_ADDR_UNSPEC, nullptr) == -FI_EINVAL);
    CHECK(fi_recv(node.ep, nullptr, 0, nullptr, 7, nullptr) == -FI_EINVAL);
    CHECK(node.insert(first) == 0);

    size = 0;
    CHECK((fi_getname(&node.ep->fid, nullptr, &size) == -FI_ETOOSMALL && size == 64));
    const Text shown = fi_av_straddr(node.av, names[0].data(), found.data(), &size);
    CHECK((shown.starts_with("shunt://") && shown.size() == 16 && size == 17));
}

TEST_CASE("inserting an address makes no connection") {
    const Node node;
    std::list<Node> others(6);
    for (const Node& other : others) other.name();
    const auto descriptors = [] {
        return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    };
    const auto before = descriptors();
    for (const Node& other : others) node.insert(other);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    CHECK(descriptors() == before);
    CHECK(fi_tinject(node.ep, "", 0, 5, 1) == 0);
    CHECK(others.back().await(FI_ADDR_UNSPEC, 1).err == 0);
    CHECK(descriptors() > before);
}

TEST_CASE("a peer that connects before its address is inserted gets the right index") {
    const Setup setup{.transport = GENERATE("shm", "tcp")};
    const Node node(setup), early(setup), other(setup);
    const fi_addr_t to_node = early.insert(node);
    CHECK(fi_tinject(early.ep, "hi", 2, to_node, 1) == 0);
    CHECK(node.await(FI_ADDR_UNSPEC, 1).source == FI_ADDR_NOTAVAIL);

    const fi_addr_t from_other = node.insert(other), from_early = node.insert(early);
    Text wrong(2, ' '), right(2, ' ');
    node.receive(from_other, 1, wrong);
    node.receive(from_early, 1, right);
    const Entry entry = node.next();
    CHECK((entry.op_context == &right && entry.source == from_early && right == "hi"));
    CHECK(fi_tinject(node.ep, "", 0, from_early, 2) == 0);
    CHECK(early.await(to_node, 2).source == to_node);
}

TEST_CASE("endpoints that all connect at once tell each other apart") {
    const Setup setup{.transport = GENERATE("shm", "tcp")};
    constexpr std::size_t count = 5;
    std::deque<Node> nodes;
    for (std::size_t i = 0; i < count; ++i) nodes.emplace_back(setup);
    // Each has the others in an order of its own: index k of node i is node i + k.
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t k = 0; k < count; ++k) nodes[i].insert(nodes[(i + k) % count]);
    }
    for (std::size_t k = 0; k < count; ++k) {
        for (std::size_t i = 0; i < count; ++i)
            REQUIRE(fi_tinjectdata(nodes[i].ep, "", 0, i, k, 1) == 0);
    }
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t k = 0; k < count; ++k) {
            Text nothing;
            nodes[i].receive(k, 1, nothing);
            const Entry entry = nodes[i].next();
            CHECK((entry.err == 0 && entry.source == k && entry.data == (i + k) % count));
        }
    }
}

TEST_CASE("endpoints can share a vector and a queue") {
    Node node;
    fid_ep* second = nullptr;
    REQUIRE(fi_endpoint(node.domain, node.info.get(), &second, nullptr) == 0);
    REQUIRE(fi_ep_bind(second, &node.av->fid, 0) == 0);
    REQUIRE(fi_ep_bind(second, &node.cq->fid, FI_TRANSMIT | FI_RECV) == 0);
    REQUIRE(fi_enable(second) == 0);
    std::swap(node.ep, second);
    const fi_addr_t to_second = node.insert(node);
    std::swap(node.ep, second);
    const fi_addr_t to_first = node.insert(node);

    CHECK(fi_recv(second, nullptr, 0, nullptr, to_first, &second) == 0);
    CHECK(fi_inject(node.ep, "", 0, to_second) == 0);
    const Entry entry = node.next();
    CHECK((entry.op_context == &second && entry.source == to_first));
    CHECK(fi_close(&second->fid) == 0);
    CHECK(node.quiet());
}

}  // namespace
}  // namespace shunt::test
