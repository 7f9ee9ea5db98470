// Every use of CAF is in this file. The spellings are those of CAF 0.17.
#include "actors/system/system.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/detail/test_actor_clock.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <caf/send.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <deque>
#include <map>

#include "actors/protocols.hpp"

namespace shunt::actors {

/// A message inside CAF. Messages never leave the process, so they need no serialiser.
template <class Message>
struct Letter {
    Message message;
};

}  // namespace shunt::actors

template <class Message>
struct caf::allowed_unsafe_message_type<shunt::actors::Letter<Message>> : std::true_type {};

namespace shunt::actors {

namespace {

/// Runs actors on the calling thread, in the order that the platform chooses.
class Scheduler final : public caf::scheduler::abstract_coordinator, private caf::execution_unit {
public:
    Scheduler(caf::actor_system& actor_system, runtime::Platform& platform,
              runtime::Reserve& its_reserve)
        : abstract_coordinator(actor_system),
          execution_unit(&actor_system),
          reserve(its_reserve),
          platform_(platform) {}

    runtime::Reserve& reserve;

    void enqueue(caf::resumable* job) override {
        reserve.insist([&] { jobs_.push_back(job); });
    }
    void exec_later(caf::resumable* job) override { enqueue(job); }
    caf::actor_clock& clock() noexcept override { return clock_; }
    bool detaches_utility_actors() const override { return false; }
    void start() override {}  // The base class would start a thread for caf::aout.

    void stop() override {
        run_jobs();
        clock_.cancel_all();
    }

    Time run() {
        clock_.advance_time(platform_.now() - clock_.current_time);
        run_jobs();
        return clock_.has_pending_timeout() ? clock_.schedule().begin()->first : runtime::never;
    }

    void send_later(Duration delay, caf::strong_actor_ptr to, caf::message message) {
        clock_.schedule_message(
            runtime::after(platform_.now(), delay), std::move(to),
            caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(message)));
    }

private:
    void run_jobs() {
        while (!jobs_.empty()) {
            std::swap(jobs_.front(), jobs_[platform_.choose(jobs_.size())]);
            caf::resumable* job = jobs_.front();
            jobs_.pop_front();
            if (job->resume(this, messages_per_turn) == caf::resumable::resume_later) {
                enqueue(job);
            } else {
                intrusive_ptr_release(job);
            }
        }
    }

    static constexpr std::size_t messages_per_turn = 4;

    runtime::Platform& platform_;
    std::deque<caf::resumable*> jobs_;
    /// CAF's clock that moves only when told to.
    caf::detail::test_actor_clock clock_;
};

Scheduler& scheduler_of(caf::actor_system& system) {
    return static_cast<Scheduler&>(system.scheduler());
}

struct Config : caf::actor_system_config {
    Config(runtime::Platform& platform, runtime::Reserve& reserve) {
        module_factories.emplace_back(
            [&platform, &reserve](caf::actor_system& system) -> caf::actor_system::module* {
                return new Scheduler(system, platform, reserve);
            });
    }
};

/// The typed CAF actor that runs an `Actor<P>`.
template <class P, class = typename P::Message>
class Host;

template <class P, class... Messages>
class Host<P, std::variant<Messages...>> final
    : public caf::typed_actor<caf::reacts_to<Letter<Messages>>...>::base {
public:
    using Handle = caf::typed_actor<caf::reacts_to<Letter<Messages>>...>;

    struct Parts {
        std::unique_ptr<Actor<P>> actor;
        System::Monitor monitor;
        std::map<caf::actor_id, caf::actor_addr>* living;
    };

    Host(caf::actor_config& config, Parts* parts)
        : Handle::base(config), parts_(std::move(*parts)) {
        // Only CAF's own allocations can throw outside `act`.
        this->set_exception_handler([this](std::exception_ptr& /*exception*/) {
            if (!parts_.actor->finished) end(runtime::out_of_memory);
            return caf::error();
        });
    }

    typename Handle::behavior_type make_behavior() override {
        act([&] { parts_.actor->start(); });
        return {[this](Letter<Messages>& letter) {
            this->act([&] { parts_.actor->on(letter.message); });
        }...};
    }

    void on_exit() override {
        parts_.living->erase(this->id());
        parts_.actor.reset();
        parts_.monitor = nullptr;
    }

private:
    runtime::Reserve& reserve() { return scheduler_of(this->home_system()).reserve; }

    void end(const char* why) {
        parts_.actor->finished = true;
        reserve().insist([&] { parts_.monitor(why); });
    }

    void act(const std::function<void()>& step) {
        if (parts_.actor->finished) return;
        try {
            parts_.actor->can_repeat() ? reserve().insist(step) : step();
        } catch (const std::bad_alloc&) {
            reserve().spend();
            end(runtime::out_of_memory);
        } catch (const std::exception& error) {
            end(error.what());
        }
        if (parts_.actor->finished) this->quit();
    }

    Parts parts_;
};

}  // namespace

struct System::Caf {
    Caf(runtime::Platform& platform, runtime::Reserve& reserve)
        : config(platform, reserve), system(config) {}

    Config config;
    std::map<caf::actor_id, caf::actor_addr> living;
    caf::actor_system system;
};

System::System(runtime::Platform& platform, runtime::Reserve& reserve)
    : caf_(std::make_unique<Caf>(platform, reserve)) {}

System::~System() {
    while (!caf_->living.empty()) {
        for (const auto& [id, address] : caf_->living)
            caf::anon_send_exit(address, caf::exit_reason::kill);
        run();
    }
}

Time System::run() { return scheduler_of(caf_->system).run(); }

template <class P>
Ref<P> System::spawn(std::unique_ptr<Actor<P>> actor, Monitor monitor) {
    Actor<P>& state = *actor;
    typename Host<P>::Parts parts{std::move(actor), std::move(monitor), &caf_->living};
    const auto handle = std::make_shared<typename Host<P>::Handle>();
    *handle = caf_->system.spawn<Host<P>>(&parts);
    scheduler_of(caf_->system).reserve.insist([&] {
        caf_->living.emplace((*handle)->id(), handle->address());
    });
    state.self = Ref<P>(handle);
    return state.self;
}

template <class P>
void deliver(const Ref<P>& to, typename P::Message message, Duration delay) {
    const auto& handle = *static_cast<const typename Host<P>::Handle*>(to.handle());
    Scheduler& scheduler = scheduler_of(handle->home_system());
    // A message that was sent must arrive, since its sender may have moved its only copy into it.
    const caf::message content = std::visit(
        [&]<class Message>(Message& held) {
            Letter<Message> letter{std::move(held)};
            return scheduler.reserve.insist([&] { return caf::make_message(std::move(letter)); });
        },
        message);
    scheduler.reserve.insist([&] {
        if (delay > Duration::zero()) {
            scheduler.send_later(delay, caf::actor_cast<caf::strong_actor_ptr>(handle), content);
        } else {
            handle->enqueue(nullptr, caf::make_message_id(), content, nullptr);
        }
    });
}

template <class P>
using StateOf = std::unique_ptr<Actor<P>>;
template <class P>
using MessageOf = typename P::Message;

#define SHUNT_PROTOCOL(P)                               \
    template Ref<P> System::spawn(StateOf<P>, Monitor); \
    template void deliver(const Ref<P>&, MessageOf<P>, Duration)

SHUNT_PROTOCOL(TransportProtocol);
SHUNT_PROTOCOL(SelectorProtocol);
SHUNT_PROTOCOL(HandshakeProtocol);
SHUNT_PROTOCOL(RailProtocol);
SHUNT_PROTOCOL(ConnectionProtocol);
SHUNT_PROTOCOL(SwitchboardProtocol);
SHUNT_PROTOCOL(JoinProtocol);

}  // namespace shunt::actors
