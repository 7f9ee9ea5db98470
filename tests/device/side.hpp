#pragma once

#include <arpa/inet.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <list>

#include "runtime/platform/platform.hpp"
#include "runtime/platform/verbs.hpp"

namespace shunt::device {

using namespace std::chrono_literals;

inline constexpr std::uint32_t qkey = 0x1234, queue_depth = 16, buffer_bytes = 256 << 10;
inline constexpr unsigned full_access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
inline constexpr int init_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT;
inline constexpr int rtr_mask =
    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
inline constexpr int responder_mask = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
inline constexpr int rts_mask = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;

/// The attributes of a connection that tests vary. The PSN is about to wrap.
struct Tuning {
    ibv_mtu mtu = IBV_MTU_1024;
    std::uint32_t psn = 0xfffff0;
    std::uint8_t timeout = 14, retries = 6, rnr_retries = 7, rnr_timer = 12, rate = IBV_RATE_MAX;
};

/// A send or, with `into`, a write, of the first bytes of a side's buffer.
struct Sending {
    std::uint64_t id = 0;
    std::uint32_t bytes = 8;
    unsigned flags = IBV_SEND_SIGNALED;
    std::optional<std::uint32_t> key{};
    const ibv_mr* into = nullptr;
    std::uint32_t xrc_queue = 0;
    ibv_ah* address = nullptr;
    std::uint32_t to_pair = 0, to_qkey = qkey;
};

/// One end of a test: a context with a domain, a completion queue and a registered buffer. It
/// destroys what it has made, last first.
class Side {
public:
    Side(runtime::Platform& its_platform, const std::string& device);
    Side(const Side&) = delete;
    ~Side();

    /// Fails the test if `object` is null.
    template <class Object, class Result>
    Object* keep(Object* object, Result (runtime::Verbs::*destroyer)(Object*)) {
        REQUIRE(object != nullptr);
        kept_.emplace_front(object, [this, object, destroyer] { (verbs.*destroyer)(object); });
        return object;
    }
    /// Destroys it early.
    void destroy(const void* object);

    ibv_mr* make_region(std::size_t bytes, unsigned access);
    /// An XRC queue if there is a domain.
    ibv_srq* make_shared_queue(ibv_xrcd* xrc_domain = nullptr);
    ibv_qp_init_attr_ex pair_recipe(ibv_qp_type type = IBV_QPT_RC) const;
    /// In INIT, or in RTS if it is for datagrams.
    ibv_qp* make_pair(ibv_qp_init_attr_ex recipe);
    ibv_qp* make_pair(ibv_qp_type type = IBV_QPT_RC) { return make_pair(pair_recipe(type)); }
    ibv_ah_attr way_to(const Side& other) const;
    ibv_qp_attr attributes_for(const Side& other, std::uint32_t number, Tuning tuning) const;
    /// To RTS, or to RTR if it only receives.
    void connect(ibv_qp* pair, const Side& other, std::uint32_t number, Tuning tuning = {});
    int move(ibv_qp* pair, ibv_qp_state state, int mask = IBV_QP_STATE, ibv_qp_attr wanted = {});

    int send(ibv_qp* pair, const Sending& sending);
    int receive(ibv_qp* pair, std::uint64_t id, std::uint32_t bytes = buffer_bytes);
    int receive(ibv_srq* queue, std::uint64_t id);

    /// Returns false if the condition has not come true in time.
    bool wait_for(const std::function<bool()>& condition, Duration limit = 20s);
    void pause(Duration time) {
        wait_for([] { return false; }, time);
    }
    bool readable(int fd);
    /// Each fails the test if nothing comes.
    ibv_wc completion();
    ibv_event_type event();
    /// Whether no completion comes for a while.
    bool quiet();
    bool holds_start_of(const Side& other, std::size_t bytes, std::size_t from = 0) const;

    runtime::Platform& platform;
    runtime::Verbs& verbs;
    std::vector<std::byte> buffer;
    ibv_context* context = nullptr;
    ibv_pd* domain = nullptr;
    ibv_comp_channel* channel = nullptr;
    ibv_cq* completions = nullptr;
    ibv_mr* region = nullptr;
    ibv_port_attr port{};
    ibv_gid_entry gid{};
    sockaddr_in address{};

private:
    std::list<std::pair<const void*, std::function<void()>>> kept_;
};

inline void check(const ibv_wc& entry, std::uint64_t id, ibv_wc_status status = IBV_WC_SUCCESS) {
    CHECK(entry.wr_id == id);
    CHECK(std::string(ibv_wc_status_str(entry.status)) == ibv_wc_status_str(status));
}

}  // namespace shunt::device
