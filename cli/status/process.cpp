#include "cli/status/process.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "actors/status/greeting.hpp"
#include "cli/run/descriptor.hpp"

namespace shunt::cli {

namespace fs = std::filesystem;

namespace {

fs::path folder_of(pid_t pid) { return fs::path("/proc") / std::to_string(pid); }

/// By what a descriptor's link says: `socket:[INODE]`.
std::map<std::string, std::string> status_listeners(pid_t pid) {
    constexpr std::string_view listening = "00010000";
    const std::string prefix = '@' + std::string(actors::status_socket_prefix);
    std::map<std::string, std::string> listeners;
    std::ifstream table(folder_of(pid) / "net/unix");
    for (std::string line; std::getline(table, line);) {
        std::string skipped, flags, inode, name;
        std::istringstream(line) >> skipped >> skipped >> skipped >> flags >> skipped >> skipped >>
            inode >> name;
        if (flags == listening && name.starts_with(prefix))
            listeners["socket:[" + inode + ']'] = name.substr(1);
    }
    return listeners;
}

bool enter(const fs::path& space, int kind) {
    const Descriptor handle(::open(space.c_str(), O_RDONLY | O_CLOEXEC));
    return handle && ::setns(handle.get(), kind) == 0;
}

}  // namespace

ProcessFacts facts_of(pid_t pid) {
    std::ifstream status(folder_of(pid) / "status");
    if (!status) throw Error(Errc::system, fmt::format("this host has no process {}", pid));
    ProcessFacts facts;
    for (std::string line; std::getline(status, line);) {
        std::istringstream words(line);
        std::string key;
        words >> key >> std::ws;
        if (key == "Name:") std::getline(words, facts.name);
        if (key == "State:") words >> facts.state;
        if (key == "PPid:") words >> facts.parent;
        if (key == "Uid:") words >> facts.owner >> facts.owner;  // The second is the effective one.
    }
    return facts;
}

std::vector<std::string> status_sockets_of(pid_t pid) {
    std::error_code error;
    const fs::directory_iterator descriptors(folder_of(pid) / "fd", error);
    if (error) {
        throw Error(error,
                    fmt::format("cannot look at process {}: {}; only its owner, user {}, may", pid,
                                error.message(), facts_of(pid).owner));
    }
    std::map<std::string, std::string> listeners = status_listeners(pid);
    std::vector<std::string> names;
    for (const fs::directory_entry& descriptor : descriptors) {
        if (auto listener = listeners.extract(fs::read_symlink(descriptor, error).string()))
            names.push_back(std::move(listener.mapped()));
    }
    return names;
}

std::vector<pid_t> descendants_with_endpoints(pid_t pid) {
    std::multimap<pid_t, pid_t> children;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
        const pid_t other = std::atoi(entry.path().filename().c_str());
        try {
            if (other > 0) children.emplace(facts_of(other).parent, other);
        } catch (const Error&) {  // It has just ended.
        }
    }
    std::vector<pid_t> unvisited{pid}, found;
    while (!unvisited.empty()) {
        const pid_t parent = unvisited.back();
        unvisited.pop_back();
        while (const auto child = children.extract(parent)) unvisited.push_back(child.mapped());
        try {
            if (!status_sockets_of(parent).empty()) found.push_back(parent);
        } catch (const std::exception&) {  // It has just ended, or is another user's.
        }
    }
    std::ranges::sort(found);
    return found;
}

void enter_network_of(pid_t pid) {
    const fs::path spaces = folder_of(pid) / "ns";
    std::error_code unreadable;
    if (fs::equivalent(spaces / "net", "/proc/self/ns/net", unreadable)) return;
    if (enter(spaces / "net", CLONE_NEWNET)) return;
    // The user who made a user namespace has the right inside it.
    if (enter(spaces / "user", CLONE_NEWUSER) && enter(spaces / "net", CLONE_NEWNET)) return;
    throw Error(Errc::system,
                fmt::format("process {} is in a network namespace that this user may not enter; "
                            "run shunt status in that namespace or container",
                            pid));
}

}  // namespace shunt::cli
