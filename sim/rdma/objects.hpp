#pragma once

#include <boost/container/small_vector.hpp>

#include "sim/kernel/file.hpp"
#include "sim/rdma/port.hpp"

/// What a process makes through the verbs. Each derives from the library's own struct, its `Base`.
namespace shunt::sim::rdma {

class Holdings;
class QueuePair;

struct Object {
    virtual ~Object() = default;
    /// Takes it off the device, because it is destroyed or else because its process was killed.
    /// After a kill it is called again.
    virtual void withdraw(bool /*destroyed*/) {}

    Holdings* owner = nullptr;
    const char* noun = "";
    const void* address = nullptr;
    std::uint64_t serial = 0, locked_bytes = 0;
    /// What cannot be destroyed before it, and how many objects need it in that way.
    std::vector<Object*> needs;
    int users = 0;
    /// Events about it that were taken and not yet acknowledged.
    int unacknowledged = 0;
    /// The library made it for itself, so the process need not destroy it.
    bool of_library = false;
    int descriptor = -1;
};

/// Things that wait behind a descriptor, which is readable while there are any.
template <class Item>
class Mailbox {
public:
    void push(Item item) {
        items_.push_back(std::move(item));
        signal->set(true);
    }
    std::optional<Item> pop() {
        if (items_.empty()) return std::nullopt;
        std::optional<Item> item = std::move(items_.front());
        items_.pop_front();
        if (items_.empty()) signal->set(false);
        return item;
    }
    void drop(auto unwanted) {
        std::erase_if(items_, unwanted);
        if (items_.empty()) signal->set(false);
    }
    const std::deque<Item>& items() const { return items_; }

    const std::shared_ptr<Signal> signal = std::make_shared<Signal>();

private:
    std::deque<Item> items_;
};

struct Context final : Object, ibv_context {
    using Base = ibv_context;
    static constexpr char name[] = "device context";

    struct Event {
        ibv_async_event event{};
        /// Null for the event of a port.
        Object* subject = nullptr;
    };

    void withdraw(bool destroyed) override;
    void forget(const Object& subject);

    Device* hardware = nullptr;
    Mailbox<Event> events;
};

inline Context& context_of(const auto& object) { return *static_cast<Context*>(object.context); }

struct Domain final : Object, ibv_pd {
    using Base = ibv_pd;
    static constexpr char name[] = "protection domain";
};

/// One opening of the domain that the device has for its host.
struct XrcDomain final : Object, ibv_xrcd {
    using Base = ibv_xrcd;
    static constexpr char name[] = "XRC domain";
};

struct Region final : Object, ibv_mr {
    using Base = ibv_mr;
    static constexpr char name[] = "memory region";

    void withdraw(bool destroyed) override;

    unsigned access = 0;
};

struct AddressHandle final : Object, ibv_ah {
    using Base = ibv_ah;
    static constexpr char name[] = "address handle";

    std::shared_ptr<const Route> route;
};

struct CompletionChannel final : Object, ibv_comp_channel {
    using Base = ibv_comp_channel;
    static constexpr char name[] = "completion channel";

    Mailbox<const ibv_cq*> events;
};

/// The places of a work queue. A request keeps its place until a completion for it is polled.
struct Slots {
    std::uint32_t capacity = 0, taken = 0;
};

struct Completion {
    ibv_wc entry{};
    /// The queue pair or XRC receive queue whose end takes it away.
    const void* source = nullptr;
    /// Polling it frees `count` of these.
    Slots* slots = nullptr;
    std::uint32_t count = 1;
    bool solicited = false;
};

/// An error completion, with nonsense in the fields that are undefined.
ibv_wc failed_entry(std::uint64_t id, ibv_wc_status status, std::uint32_t pair_number);

class CompletionQueue final : public Object, public ibv_cq {
public:
    using Base = ibv_cq;
    static constexpr char name[] = "completion queue";

    void withdraw(bool destroyed) override;
    void add(const Completion& completion);
    int poll(std::span<ibv_wc> into);
    void arm(bool solicited_only);
    void drop(const void* source);

private:
    enum class Armed : std::uint8_t { no, for_solicited, for_any };

    std::deque<Completion> waiting_;
    Armed armed_ = Armed::no;
    bool overrun_ = false;
};

using Pieces = boost::container::small_vector<ibv_sge, 1>;

std::uint64_t length_of(const Pieces& pieces);

struct Receive {
    std::uint64_t id = 0;
    Pieces pieces{};
};

/// A shared receive queue, or that of one queue pair.
struct ReceiveQueue {
    int post(Holdings& owner, ibv_recv_wr* request, ibv_recv_wr** refused);

    const ibv_pd* domain = nullptr;
    std::uint32_t most_pieces = 0;
    Slots slots{};
    /// Only an XRC queue has its own.
    CompletionQueue* completions = nullptr;
    bool closed = false;
    std::deque<Receive> posted{};
};

struct SharedQueue final : Object, ibv_srq {
    using Base = ibv_srq;
    static constexpr char name[] = "shared receive queue";

    void withdraw(bool destroyed) override;

    std::shared_ptr<ReceiveQueue> queue;
    /// 0 unless it is an XRC queue.
    std::uint32_t number = 0;
};

/// A reference to a queue pair. Only an XRC receive pair can have several.
struct PairHandle final : Object, ibv_qp {
    using Base = ibv_qp;
    static constexpr char name[] = "queue pair";

    void refer(ibv_context* its_context, std::shared_ptr<QueuePair> its_pair);
    void withdraw(bool destroyed) override;

    std::shared_ptr<QueuePair> pair;
};

}  // namespace shunt::sim::rdma
