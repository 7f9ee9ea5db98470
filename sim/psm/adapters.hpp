#pragma once

#include "sim/psm/context.hpp"

namespace shunt::sim::psm {

/// The PSM and usNIC adapters of every host, and the contexts that are open on them.
class Adapters {
public:
    Adapters(Scheduler& its_scheduler, Fabric& its_fabric)
        : scheduler(its_scheduler), fabric(its_fabric) {}

    /// A usNIC adapter has no limit.
    bool has_free_context(const Adapter& adapter) const;
    /// Null if none is free.
    std::unique_ptr<Context> open(Adapter& adapter);
    /// Frees the context, and cuts it off. It may be closed already.
    void close(const Context& context);

    /// Null unless it is open.
    Context* find(std::uint64_t name) const;
    /// Null if no wire leads to the adapter on which that name was opened.
    const Path* path(Adapter& from, std::uint64_t to);
    /// By name.
    const std::map<std::uint64_t, Context*>& contexts() const { return open_; }
    /// The most PSM contexts that the job has held at once on the host.
    int peak_contexts(std::size_t host) const;

    Scheduler& scheduler;
    Fabric& fabric;
    /// Runs when a rank sends.
    std::function<void()> on_send;

private:
    int held_on(const std::function<bool(const Adapter&)>& counts) const;

    /// A name is an index into this.
    std::vector<Adapter*> homes_;
    std::map<std::uint64_t, Context*> open_;
    std::map<std::size_t, int> peaks_;
    std::map<std::pair<const Adapter*, const Adapter*>, Path> paths_;
};

}  // namespace shunt::sim::psm
