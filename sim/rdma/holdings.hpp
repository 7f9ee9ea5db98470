#pragma once

#include <unordered_map>

#include "sim/rdma/objects.hpp"

namespace shunt::sim {
class Process;
}

namespace shunt::sim::rdma {

/// The objects of one process, and the memory that they lock.
class Holdings {
public:
    Holdings(Process& its_process, std::uint64_t its_lock_limit_bytes)
        : process(its_process), lock_limit_bytes(its_lock_limit_bytes) {}
    Holdings(const Holdings&) = delete;
    ~Holdings() { vanish(); }

    /// Null, with `errno` set, if that would lock too much or the process was killed. Null
    /// entries of `needs` are ignored.
    template <class Kind>
    Kind* make(const std::vector<Object*>& needs, std::uint64_t locked_bytes = 0) {
        auto made = std::make_unique<Kind>();
        Kind* object = made.get();
        object->noun = Kind::name;
        object->address = static_cast<typename Kind::Base*>(object);
        object->needs = needs;
        object->locked_bytes = locked_bytes;
        return adopt(std::move(made)) ? object : nullptr;
    }

    /// Null, with `errno` set and the misuse reported, unless it is a live object of this process.
    template <class Kind>
    Kind* find(typename Kind::Base* address) {
        const auto entry = by_address_.find(address);
        if (entry != by_address_.end() && entry->second->noun == Kind::name)
            return static_cast<Kind*>(entry->second);
        misuse(std::string("it used a ") + Kind::name + " that does not exist");
        return nullptr;
    }

    /// Gives the object a descriptor, which `destroy` closes.
    int open(Object& object, const std::shared_ptr<Signal>& signal);
    /// Returns an error number. `object` may be null, from a failed `find`.
    int destroy(Object* object);
    /// The process was killed.
    void vanish();
    /// What is left, in words. Empty if nothing.
    std::string leftovers() const;
    /// Reports a broken contract, and returns `error`, which `errno` holds too.
    int misuse(const std::string& what, int error = EINVAL);

    Process& process;
    const std::uint64_t lock_limit_bytes;

private:
    bool adopt(std::unique_ptr<Object> object);

    std::map<std::uint64_t, std::unique_ptr<Object>> by_serial_;
    std::unordered_map<const void*, Object*> by_address_;
    std::uint64_t made_ = 0, locked_bytes_ = 0;
};

/// For a call that fails by returning null.
inline std::nullptr_t no_object(int error) {
    errno = error;
    return nullptr;
}

}  // namespace shunt::sim::rdma
