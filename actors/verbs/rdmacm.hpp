#pragma once

#include <rdma/rdma_cma.h>

#include <string_view>
#include <vector>

namespace shunt::actors {

/// The `rdmacm` handshake: librdmacm connects a queue pair that stays ours, so that we choose its
/// attributes. The kernel repeats lost messages. No I/O and no clock.
///
///     dialler:  resolve the address and the route, connect
///     acceptor: on the request, prepare the queue pair and accept
///     dialler:  on the response, prepare the queue pair and establish
///
/// Under iWARP the kernel moves the queue pair itself, and no response comes before the end.
class Rdmacm {
public:
    enum class Action {
        resolve_address,
        resolve_route,
        prepare,
        connect,
        accept,
        reject,
        establish,
        connected,
        fail,
    };
    using Actions = std::vector<Action>;

    Rdmacm(bool dials, bool iwarp)
        : awaited_(dials ? RDMA_CM_EVENT_ADDR_RESOLVED : RDMA_CM_EVENT_CONNECT_REQUEST),
          iwarp_(iwarp) {}

    Actions start() const {
        return awaited_ == RDMA_CM_EVENT_ADDR_RESOLVED ? Actions{Action::resolve_address}
                                                       : Actions{};
    }

    Actions on(rdma_cm_event_type event) {
        using enum Action;
        if (!failure(event).empty()) return {fail};
        if (event != awaited_)
            return event == RDMA_CM_EVENT_CONNECT_REQUEST ? Actions{reject} : Actions{};
        awaited_ = RDMA_CM_EVENT_DISCONNECTED;
        switch (event) {
            case RDMA_CM_EVENT_ADDR_RESOLVED:
                awaited_ = RDMA_CM_EVENT_ROUTE_RESOLVED;
                return {resolve_route};
            case RDMA_CM_EVENT_ROUTE_RESOLVED:
                awaited_ = iwarp_ ? RDMA_CM_EVENT_ESTABLISHED : RDMA_CM_EVENT_CONNECT_RESPONSE;
                return iwarp_ ? Actions{prepare, connect} : Actions{connect};
            case RDMA_CM_EVENT_CONNECT_RESPONSE:
                return {prepare, establish, connected};
            case RDMA_CM_EVENT_CONNECT_REQUEST:
                return {prepare, accept, connected};
            default:
                return {connected};
        }
    }

    /// What the event says has gone wrong, or nothing.
    static std::string_view failure(rdma_cm_event_type event) {
        switch (event) {
            case RDMA_CM_EVENT_ADDR_ERROR:
                return "rdmacm cannot resolve the peer's address";
            case RDMA_CM_EVENT_ROUTE_ERROR:
                return "rdmacm finds no path record for the peer";
            case RDMA_CM_EVENT_CONNECT_ERROR:
            case RDMA_CM_EVENT_UNREACHABLE:
                return "rdmacm cannot reach the peer";
            case RDMA_CM_EVENT_REJECTED:
                return "the peer's rdmacm rejected it";
            case RDMA_CM_EVENT_DISCONNECTED:
                return "the peer disconnected it";
            case RDMA_CM_EVENT_DEVICE_REMOVAL:
            case RDMA_CM_EVENT_ADDR_CHANGE:
                return "its device or its address is gone";
            default:
                return {};
        }
    }

private:
    rdma_cm_event_type awaited_;
    bool iwarp_;
};

}  // namespace shunt::actors
