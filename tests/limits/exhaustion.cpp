// The process really has no descriptor, or no memory, left.
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/limits/cases.hpp"

namespace shunt::conformance {

namespace {

/// Holds all free descriptors but `spare`.
class AllDescriptors {
public:
    explicit AllDescriptors(std::size_t spare) {
        for (int fd = eventfd(0, 0); fd >= 0; fd = eventfd(0, 0)) held_.push_back(fd);
        release(spare);
    }
    AllDescriptors(const AllDescriptors&) = delete;
    ~AllDescriptors() { release(held_.size()); }

private:
    void release(std::size_t count) {
        for (; count > 0; --count, held_.pop_back()) ::close(held_.back());
    }

    std::vector<int> held_;
};

/// Holds all that `malloc` will give, each block pointing to the one before.
class AllMemory {
public:
    AllMemory() {
        for (std::size_t size = 1 << 30; size >= sizeof(void*);
             size -= size > 1024 ? size / 2 : 8) {
            while (void* block = std::malloc(size))
                *static_cast<void**>(block) = std::exchange(last_, block);
        }
    }
    AllMemory(const AllMemory&) = delete;
    ~AllMemory() {
        while (last_ != nullptr) std::free(std::exchange(last_, *static_cast<void**>(last_)));
    }

private:
    void* last_ = nullptr;
};

}  // namespace

/// With one more descriptor each time, until opening and connecting work.
void run_out_of_descriptors(const Arguments& arguments) {
    const Options options = over(arguments.at(0), 2s);
    std::size_t spare = 0;
    for (Status status{.error = Errc::system}; !status.ok(); ++spare) {
        const AllDescriptors all(spare);
        status = outcome_of([&] { return open(options).address(), Status{}; });
        if (!status.ok()) expect_limit(status, "ulimit -n");
    }
    expect(spare > 1);

    Endpoint server = open(options), friendly = open(options);
    const Address address = server.address();
    const Peer known = expect_usable(friendly, server).first;
    spare = 0;
    for (Status status{.error = Errc::system}; !status.ok(); ++spare) {
        Endpoint client = open(options);
        static_cast<void>(client.address());
        {
            const AllDescriptors all(spare);
            status = client.send(client.connect(address), 1, ConstBytes{}).wait();
            // With some to spare it may be the server that lacks one, and then its log says so.
            expect(spare > 0 || says(status.message(), "ulimit -n"), status.message());
            expect(expect_usable(friendly, server).first == known);
        }
        expect_usable(client, server);
    }
    expect(spare > 1);
}

/// Needs `ulimit -v`.
void run_out_of_memory(const Arguments& arguments) {
    rlimit limit{};
    expect(getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY, "set ulimit -v");
    const Options options = over(arguments.at(0));
    Endpoint client = open(options), server = open(options);
    const auto [to, from] = expect_usable(client, server);
    const Buffer big(1 << 20);
    Buffer got;
    std::vector<Request> requests;
    requests.reserve(1 << 16);

    Status status;
    {
        const AllMemory all;
        while (status.ok() && requests.size() < requests.capacity()) {
            status = outcome_of([&] {
                const Request& request = requests.emplace_back(server.recv(any_peer, 1, Bytes{}));
                return request.done() ? requests.back().wait() : Status{};
            });
        }
    }
    expect_limit(status, "ulimit -v");
    requests.clear();
    expect(expect_usable(client, server).first == to);

    const std::vector<ConstBytes> pieces(limit.rlim_cur / big.size(), big);
    Request send = client.send(to, 2, pieces);
    expect_limit(server.recv(from, 2, got).wait(), "ulimit -v");
    expect_ok(send.wait());

    // Messages that nobody receives arrive while only the keepers run.
    Endpoint flooder = open(options);
    const auto [to_server, to_flooder] = expect_usable(flooder, server);
    for (int i = 0; i < 1000; ++i) requests.push_back(flooder.send(to_server, 3, ConstBytes{}));
    expect_ok(wait_all(requests));
    requests.clear();
    Request watch = server.recv(to_flooder, 4, Bytes{});
    {
        const AllMemory all;
        for (int i = 0; i < 500; ++i)
            requests.push_back(flooder.send(to_server, 3, ConstBytes(big).first(8000)));
        for (int i = 0; i < 60'000 && !watch.done(); ++i) ::usleep(1000);
    }
    expect(watch.done());
    expect_limit(watch.wait(), "ulimit -v");
    static_cast<void>(wait_all(requests));
    Endpoint newcomer = open(options);
    expect_usable(newcomer, server);
}

}  // namespace shunt::conformance
