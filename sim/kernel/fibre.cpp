#include "sim/kernel/fibre.hpp"

#include <cxxabi.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include <boost/context/detail/fcontext.hpp>
#include <utility>

namespace shunt::sim {

// Boost's `fiber` class unwinds a stack when it is destroyed, through frames that may be noexcept,
// and tells ASan of no switch in its default build. The layer below it does neither.
namespace context = boost::context::detail;

namespace {

constexpr Duration quickest_wake = 500ns, slowest_wake = 4us, longest_credit = 2us;

void start_switch([[maybe_unused]] void** fake_stack, [[maybe_unused]] ConstBytes to) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(fake_stack, to.data(), to.size());
#endif
}

/// Returns the stack that was left.
ConstBytes finish_switch([[maybe_unused]] void* fake_stack) {
    const void* bottom = nullptr;
    std::size_t size = 0;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack, &bottom, &size);
#endif
    return {static_cast<const std::byte*>(bottom), size};
}

}  // namespace

Fibre::Fibre(Scheduler& scheduler, std::function<void()> body)
    : scheduler_(scheduler), body_(std::move(body)) {
    const auto entry = [](context::transfer_t from) {
        Fibre& self = *static_cast<Fibre*>(from.data);
        self.arrive(from.fctx, nullptr);
        self.body_();
        self.body_ = nullptr;
        self.ended_ = true;
        if (self.joiner_ != nullptr) self.joiner_->wake();
        self.suspend();
    };
    context_ = context::make_fcontext(stack_.bytes().data() + stack_bytes, stack_bytes, entry);
}

void Fibre::swap_exceptions() {
    std::swap(*reinterpret_cast<Exceptions*>(abi::__cxa_get_globals()), exceptions_);
}

void Fibre::resume() {
    blocked_ = false;
    missed_turn_ = pauses_ > 0;
    if (missed_turn_) return;
    scheduler_.running = this;
    swap_exceptions();
    void* fake_stack = nullptr;
    start_switch(&fake_stack, stack_.bytes());
    context_ = context::jump_fcontext(context_, this).fctx;
    finish_switch(fake_stack);
    swap_exceptions();
    scheduler_.running = nullptr;
}

void Fibre::suspend() {
    void* fake_stack = nullptr;
    start_switch(ended_ ? nullptr : &fake_stack, caller_stack_);
    void* caller = context::jump_fcontext(caller_, nullptr).fctx;
    arrive(caller, fake_stack);
}

void Fibre::arrive(void* caller, void* fake_stack) {
    caller_ = caller;
    caller_stack_ = finish_switch(fake_stack);
}

void Fibre::spend(Duration cost) {
    debt_ += cost;
    if (debt_ < credit_) return;
    credit_ = scheduler_.random.between(0ns, longest_credit);
    const Duration debt = std::exchange(debt_, {});
    if (scheduler_.skip(debt)) return;
    scheduler_.set(turn_, scheduler_.now() + debt);
    suspend();
}

void Fibre::block(Time deadline) {
    blocked_ = true;
    idle_turns = 0;
    scheduler_.set(turn_, std::max(deadline, scheduler_.now() + quickest_wake));
    suspend();
}

void Fibre::join(Fibre& other) {
    other.joiner_ = this;
    while (!other.ended_) block(never);
}

void Fibre::wake() {
    if (!std::exchange(blocked_, false)) return;
    scheduler_.set(turn_,
                   scheduler_.now() + scheduler_.random.between(quickest_wake, slowest_wake));
}

void Fibre::unpause() {
    if (--pauses_ > 0 || !std::exchange(missed_turn_, false)) return;
    blocked_ = true;
    wake();
}

}  // namespace shunt::sim
