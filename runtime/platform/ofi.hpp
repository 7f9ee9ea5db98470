#pragma once

#include <rdma/fabric.h>

#include <string>

#include "runtime/platform/port.hpp"

namespace shunt::runtime {

/// The part of the seam that stands for libfabric. A call that is named after one of the library's
/// has its arguments and results. Everything else goes through the objects' function tables. The
/// wait descriptor of a completion queue is the platform's.
class Ofi {
public:
    /// Whether the port's PSM adapter has a context that no process holds. Loads nothing.
    virtual bool has_free_context(const Port& port) = 0;
    /// Comes before the calls below: loads the library, and sets the provider up to behave as a
    /// guest. The next PSM context that the process opens is on `port`'s adapter, unless that is
    /// null. Throws `Error`.
    virtual void prepare(const std::string& provider, const Port* port) = 0;

    /// With no node, service or flags.
    virtual int getinfo(std::uint32_t version, const fi_info* hints, fi_info** list) = 0;
    virtual void freeinfo(fi_info* list) = 0;
    virtual int fabric(fi_fabric_attr* attributes, fid_fabric** fabric) = 0;
    virtual const char* strerror(int error) = 0;

protected:
    ~Ofi() = default;
};

}  // namespace shunt::runtime
