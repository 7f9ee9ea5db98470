// What the fast path must not do.
#include "tests/provider/fixture.hpp"

namespace {
thread_local long allocations = 0;
}

// These replace the provider's too.
void* operator new(std::size_t size) {
    ++allocations;
    if (void* memory = std::malloc(size)) return memory;
    throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace shunt::test {
namespace {

TEST_CASE("small messages cost no allocation") {
    const long at_start = allocations;
    const Nodes nodes;
    std::uint64_t sent = 0, got = 0;
    const auto exchange = [&](int rounds) {
        ssize_t failures = 0;
        fi_cq_tagged_entry entry{};
        for (int i = 0; i < rounds; ++i, ++sent) {
            failures |= fi_trecv(nodes.b.ep, &got, 8, nullptr, nodes.to_a, 1, 0, nullptr);
            if (i % 2 == 0) {
                failures |= fi_tinject(nodes.a.ep, &sent, 8, nodes.to_b, 1);
            } else {
                failures |= fi_tsend(nodes.a.ep, &sent, 8, nullptr, nodes.to_b, 1, nullptr);
                while (fi_cq_read(nodes.a.cq, &entry, 1) == -FI_EAGAIN) {
                }
            }
            while (fi_cq_read(nodes.b.cq, &entry, 1) == -FI_EAGAIN) {
            }
            if (got != sent) ++failures;
        }
        return failures;
    };
    REQUIRE(exchange(1000) == 0);
    const long before = allocations;
    const ssize_t failures = exchange(10'000);
    const long made = allocations - before;
    CHECK((failures == 0 && before > at_start));
    // Setting up a standby rail may still be going on. One for each message would make 10,000.
    CHECK(made < 50);
}

}  // namespace
}  // namespace shunt::test
