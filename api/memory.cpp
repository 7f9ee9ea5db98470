// Memory that is registered ahead of time.
#include "api/core.hpp"
#include "shunt/endpoint.hpp"

namespace shunt {

Registration Endpoint::register_memory(ConstBytes memory) {
    Request request(&runtime::Driver::Inside(core_->driver)->start_registration(memory));
    if (request.done()) request.wait().check();
    return Registration(std::move(request));
}

Memory Endpoint::allocate(std::size_t size) {
    Memory memory;
    memory.data_.reset(static_cast<std::byte*>(::operator new(size, Memory::page)));
    memory.size_ = size;
    std::memset(memory.data(), 0, size);
    memory.registration_ = register_memory(memory);
    return memory;
}

}  // namespace shunt
