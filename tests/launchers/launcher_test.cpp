// Joining through a launcher that the test controls, and what join() makes of the environment.
#include <barrier>
#include <fstream>
#include <future>
#include <mutex>
#include <set>

#include "api/launch.hpp"
#include "tests/api/fixture.hpp"

namespace shunt::test {
namespace {

using Answer = actors::Launcher::Answer;

/// What the launcher keeps for a job of threads that claims to span hosts.
struct Store {
    explicit Store(int ranks) : size(ranks), meeting(ranks) {}

    const int size;
    std::barrier<> meeting;
    std::mutex mutex;
    std::map<std::pair<Peer, std::string>, runtime::Blob> values;
    /// The contacts that were asked for, as (asker, owner).
    std::multiset<std::pair<Peer, Peer>> asked;
    /// Requests for that pair, in either direction, wait here for the test.
    std::pair<Peer, Peer> slow{-1, -1};
    std::vector<std::function<void(const std::string& failure)>> held;

    bool holds(std::size_t count) {
        return eventually([&] {
            const std::lock_guard guard(mutex);
            return held.size() == count;
        });
    }
};

class ThreadLauncher final : public actors::Launcher {
public:
    ThreadLauncher(Store& store, Peer rank) : store_(store), rank_(rank) {}

    Place place() const override { return {rank_, store_.size, true}; }

    void publish(const std::string& name, ConstBytes value) override {
        const std::lock_guard guard(store_.mutex);
        store_.values[{rank_, name}].assign(value.begin(), value.end());
    }

    bool meet(Duration /*patience*/) override {
        store_.meeting.arrive_and_wait();
        return true;
    }

    void fetch(Peer rank, const std::string& name, std::function<void(Answer)> done) override {
        const std::lock_guard guard(store_.mutex);
        const auto reply = [done, value = store_.values.at({rank, name})](const std::string& why) {
            done(why.empty() ? Answer{value} : Answer{.failure = why});
        };
        if (name != "contact") return reply("");
        store_.asked.emplace(rank_, rank);
        if (store_.slow != std::pair<Peer, Peer>(std::minmax(rank_, rank))) return reply("");
        store_.held.emplace_back(reply);
    }

private:
    Store& store_;
    Peer rank_;
};

std::vector<Endpoint> launch(Store& store, const Options& options = over("shm")) {
    std::vector<std::future<Endpoint>> joining(static_cast<std::size_t>(store.size));
    for (Peer rank = 0; auto& endpoint : joining) {
        endpoint = std::async(std::launch::async, detail::join_on, runtime::linux_platform(),
                              options, std::make_shared<ThreadLauncher>(store, rank++));
    }
    std::vector<Endpoint> job;
    job.reserve(joining.size());
    for (auto& endpoint : joining) job.push_back(endpoint.get());
    return job;
}

TEST_CASE("a rank fetches the contacts of its neighbours, and others once, on first use") {
    Store store(8);
    std::vector<Endpoint> job = launch(store);
    CHECK(greet(job[0], 4, job[4]) == 0);
    CHECK(greet(job[0], 4, job[4]) == 0);
    CHECK(greet(job[4], 0, job[0]) == 4);

    const std::lock_guard guard(store.mutex);
    CHECK(store.asked.count({0, 4}) == 1);
    for (const auto& [asker, owner] : store.asked) {
        const int distance = (owner - asker + store.size) % store.size;
        CHECK((distance == 1 || distance == store.size - 1 || (asker == 0 && owner == 4)));
    }
}

TEST_CASE("the address of a rank names that rank, with no look-up") {
    Store store(6);
    std::vector<Endpoint> job = launch(store);
    CHECK(job[0].connect(job[3].address()) == 3);
    const std::lock_guard guard(store.mutex);
    CHECK(store.asked.count({0, 3}) == 0);
}

TEST_CASE("each job has a key of its own") {
    Store first(2), second(2);
    launch(first);
    launch(second);
    CHECK(first.values.at({0, "key"}) != second.values.at({0, "key"}));
}

TEST_CASE("a launcher that is slow to give one contact holds up only that peer") {
    Store store(6);
    store.slow = {0, 3};
    Options options = over("shm");
    const std::string outcome = GENERATE("answer", "peer dials", "failure", "silence");
    if (outcome == "silence") options.peer_timeout = 3s;
    CAPTURE(outcome);
    std::vector<Endpoint> job = launch(store, options);

    Request send = job[0].send(3, 9, ConstBytes{}, {.synchronous = true});
    Request receive = job[3].recv(any_peer, 9, Bytes{});
    REQUIRE(store.holds(1));
    CHECK(greet(job[0], 2, job[2]) == 0);

    if (outcome == "answer") store.held[0]("");
    if (outcome == "failure") store.held[0]("out of order");
    if (outcome == "peer dials") {
        job[3].send(0, 8, ConstBytes{}).detach();
        REQUIRE(store.holds(2));
        store.held[1]("");
    }
    if (outcome == "answer" || outcome == "peer dials") {
        CHECK(send.wait().ok());
        CHECK(receive.wait().peer == 0);
    } else {
        CHECK(send.wait().error == Errc::peer_lost);
        CHECK_THAT(send.wait().message(),
                   Catch::Contains("the launcher did not give the address of rank 3") &&
                       Catch::Contains(outcome == "failure" ? "out of order" : "no answer"));
    }
    send = {};
    receive = {};
    job.clear();
    store.held[0]("");  // An answer that outlives its endpoint goes nowhere.
}

TEST_CASE("a process that no PMIx launcher started does not load libpmix") {
    const Finished finished = run({program("launched_rank"), "loaded"});
    INFO(finished);
    CHECK(finished.out == "no PMIx\n");
    CHECK(finished.err.empty());
}

TEST_CASE("PMIx variables without a launcher are an error, not a job of one") {
    const TemporaryFolder folder;
    const Finished finished = run({program("launched_rank"), "loaded"},
                                  {.environment = {{"PMIX_NAMESPACE", "gone"},
                                                   {"PMIX_RANK", "1"},
                                                   {"TMPDIR", folder.path()},
                                                   {"ASAN_OPTIONS", "detect_leaks=0"}}});
    INFO(finished);
    CHECK(finished.status == 1);
    CHECK_THAT(finished.err, Catch::Contains("cannot reach the launcher through PMIx"));
}

TEST_CASE("a libpmix that does not load is named, with the remedy") {
    const TemporaryFolder folder;
    std::ofstream(folder.path() / "libpmix.so.2") << "no library";
    const Finished finished =
        run({program("launched_rank"), "loaded"},
            {.environment = {{"PMIX_NAMESPACE", "job"}, {"LD_LIBRARY_PATH", folder.path()}}});
    INFO(finished);
    CHECK(finished.status == 1);
    CHECK_THAT(finished.err, Catch::Contains("install libpmix2"));
}

TEST_CASE("the first process of a launcher without PMIx says that it is a job of one") {
    const std::string rank = GENERATE("0", "1");
    const Finished finished = run({program("launched_rank"), "loaded"},
                                  {.environment = {{"PMI_SIZE", "2"}, {"PMI_RANK", rank}}});
    INFO(finished);
    CHECK(finished.status == 0);
    CHECK((finished.err.find("job of one") != std::string::npos) == (rank == "0"));
}

}  // namespace
}  // namespace shunt::test
