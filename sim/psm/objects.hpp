#pragma once

#include <rdma/fi_endpoint.h>

#include "sim/psm/process_ofi.hpp"

/// The objects of the simulated libfabric.
namespace shunt::sim::psm {

inline constexpr std::size_t inject_limit = 64;

/// What every object has. Its `fid` has this as its context.
struct Object {
    virtual ~Object() = default;

    ProcessOfi* ofi = nullptr;
    /// What must stay open while it is, and how many need it so.
    std::vector<Object*> needs;
    int users = 0;

    void use(Object& other) { ++needs.emplace_back(&other)->users; }
};

struct Domain : fid_domain, Object {
    const Provider* provider = nullptr;
    /// A thread is inside one of its objects.
    bool busy = false;
};

struct Region : fid_mr, Object {
    ConstBytes memory;
    bool bound = false, enabled = false;
};

struct Endpoint;

struct Queue : fid_cq, Object {
    Endpoint* endpoint = nullptr;
};

struct Endpoint : fid_ep, Object {
    ~Endpoint() override;

    Domain* domain = nullptr;
    Queue* queue = nullptr;
    bool enabled = false;
    std::unique_ptr<Context> context;
    /// The contexts of the operations that have not been reported.
    std::set<const void*> operations;
};

fid_fabric* open_fabric(ProcessOfi& ofi);

/// The tables of the calls that move data, from transfers.cpp.
fi_ops_tagged* tagged_calls();
fi_ops_cq* queue_calls();

/// A table with only the entries that `fill` sets. The library's types want it writable.
template <class Table>
Table* calls(auto fill) {
    static const Table table = [&] {
        Table made{};
        made.size = sizeof made;
        fill(made);
        return made;
    }();
    return const_cast<Table*>(&table);
}

}  // namespace shunt::sim::psm
