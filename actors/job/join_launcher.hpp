#pragma once

#include "actors/job/launcher.hpp"
#include "actors/station.hpp"

/// Joining through a launcher. Rank 0 publishes a random key, from which every rank derives the
/// job's secret and all its locators. Each rank then listens and publishes its contact. A rank
/// fetches a contact when it first dials that peer, and in a job on one host it never needs one.
/// The simulator has no launcher, so this code blocks without the platform.
namespace shunt::actors {

/// Gives the charter its launcher, its place in the job and the job's secret. `own_key` is the
/// user's part of that secret, which the launcher never sees. Throws `Error`.
void enter_job(Charter& charter, std::shared_ptr<Launcher> launcher, runtime::Platform& platform,
               const std::string& own_key);

/// Blocks until every rank listens. Throws `Error`.
std::shared_ptr<const Roster> assemble_job(Station& station, const Contact& contact);

/// Fetches contacts from the launcher without blocking the control thread.
class Finder {
public:
    explicit Finder(Station& station);
    ~Finder();

    /// The switchboard gets `Found`, within the peer timeout and maybe again later.
    void find(Peer rank);

private:
    struct Inbox;
    void deliver();

    Station& station_;
    runtime::Descriptor signal_;
    Reactor::Watch watch_;
    std::shared_ptr<Inbox> inbox_;
};

}  // namespace shunt::actors
