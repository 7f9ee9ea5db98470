#pragma once

#include "actors/protocols.hpp"
#include "actors/system/reactor.hpp"
#include "runtime/verbs/device.hpp"

namespace shunt::actors {

/// A port's librdmacm event channel. An id is known by the ticket of its rail.
class CmChannel {
public:
    using Id = std::shared_ptr<rdma_cm_id>;

    /// Throws `Error`.
    CmChannel(const runtime::Device& device, Reactor& reactor,
              std::function<void(std::uint64_t ticket, CmEvent)> receive);

    /// Throws `Error`.
    Id make_id(std::uint64_t ticket) const;

private:
    Id own(rdma_cm_id* id) const;
    void take_events();

    const runtime::Device& device_;
    std::function<void(std::uint64_t, CmEvent)> receive_;
    /// Its ids keep it open.
    std::shared_ptr<rdma_event_channel> channel_;
    Reactor::Watch watch_;
};

}  // namespace shunt::actors
