#include "sim/rdma/holdings.hpp"

#include <fmt/core.h>

#include <ranges>

#include "actors/selector/words.hpp"
#include "sim/kernel/process.hpp"

namespace shunt::sim::rdma {

bool Holdings::adopt(std::unique_ptr<Object> object) {
    if (process.killed() || object->locked_bytes > lock_limit_bytes - locked_bytes_) {
        errno = process.killed() ? EIO : ENOMEM;
        return false;
    }
    locked_bytes_ += object->locked_bytes;
    std::erase(object->needs, nullptr);
    for (Object* needed : object->needs) ++needed->users;
    object->owner = this;
    object->serial = ++made_;
    by_address_[object->address] = object.get();
    by_serial_[made_] = std::move(object);
    return true;
}

int Holdings::open(Object& object, const std::shared_ptr<Signal>& signal) {
    return object.descriptor = process.install({signal}).fd;
}

int Holdings::destroy(Object* object) {
    if (object == nullptr) return EINVAL;
    if (object->users > 0)
        return misuse(fmt::format("it destroyed a {} that is still in use", object->noun), EBUSY);
    if (object->unacknowledged > 0) {
        misuse(fmt::format("it destroyed a {} with an unacknowledged event, which blocks for ever",
                           object->noun));
    }
    object->withdraw(true);
    for (Object* needed : object->needs) --needed->users;
    locked_bytes_ -= object->locked_bytes;
    const int descriptor = object->descriptor;
    by_address_.erase(object->address);
    by_serial_.erase(std::uint64_t{object->serial});
    if (descriptor >= 0) process.close(descriptor);
    return 0;
}

void Holdings::vanish() {
    for (const auto& [serial, object] : std::views::reverse(by_serial_)) object->withdraw(false);
}

std::string Holdings::leftovers() const {
    std::map<std::string_view, int> counts;
    for (const auto& [serial, object] : by_serial_) {
        if (!object->of_library) ++counts[object->noun];
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [noun, count] : counts)
        parts.push_back(fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s"));
    return actors::joined(parts);
}

int Holdings::misuse(const std::string& what, int error) {
    process.misuse(what);
    return errno = error;
}

}  // namespace shunt::sim::rdma
