// Opening and running an endpoint, and its peers.
#include <algorithm>

#include "api/c/boundary.hpp"

using namespace shunt;
using namespace shunt::c;

namespace {

int make(Endpoint (*how)(const Options&), const shunt_options* options, shunt_endpoint** endpoint,
         shunt_error* error) {
    return guarded(error, [&] {
        shunt_endpoint*& made = result(endpoint, "the address of the endpoint");
        made = new shunt_endpoint{how(options != nullptr ? Options(*options) : Options())};
    });
}

/// Checks the room first, since `address()` opens the endpoint to other hosts.
Address address_for(shunt_endpoint* endpoint, Bytes room, std::size_t needed) {
    if (room.size() < needed)
        reject("the buffer", ("must have " + std::to_string(needed) + " bytes").c_str());
    return need(endpoint, "the endpoint").address();
}

}  // namespace

int shunt_join(const shunt_options* options, shunt_endpoint** endpoint, shunt_error* error) {
    return make(shunt::join, options, endpoint, error);
}

int shunt_open(const shunt_options* options, shunt_endpoint** endpoint, shunt_error* error) {
    return make(shunt::open, options, endpoint, error);
}

int shunt_close(shunt_endpoint* endpoint, shunt_error* error) {
    return guarded(
        error, [&] { return hand_over(need(endpoint, "the endpoint").close(), nullptr, error); });
}

void shunt_endpoint_free(shunt_endpoint* endpoint) { delete endpoint; }

int shunt_rank(const shunt_endpoint* endpoint) {
    return endpoint != nullptr ? endpoint->rank() : -1;
}

int shunt_size(const shunt_endpoint* endpoint) {
    return endpoint != nullptr ? endpoint->size() : -1;
}

int64_t shunt_now_ns(const shunt_endpoint* endpoint) {
    return endpoint != nullptr ? endpoint->now().time_since_epoch().count() : -1;
}

int shunt_address(shunt_endpoint* endpoint, char* text, size_t capacity, shunt_error* error) {
    return guarded(error, [&] {
        const Address own =
            address_for(endpoint, buffer_at(text, capacity), SHUNT_ADDRESS_TEXT_SIZE);
        text[own.text().copy(text, capacity - 1)] = '\0';
    });
}

int shunt_address_packed(shunt_endpoint* endpoint, void* packed, size_t capacity,
                         shunt_error* error) {
    static_assert(sizeof(Address::Packed) == SHUNT_ADDRESS_PACKED_SIZE);
    return guarded(error, [&] {
        const Bytes room = buffer_at(packed, capacity);
        std::ranges::copy(address_for(endpoint, room, sizeof(Address::Packed)).packed(),
                          room.begin());
    });
}

int shunt_connect(shunt_endpoint* endpoint, const char* text, int* peer, shunt_error* error) {
    return guarded(error, [&] {
        int& number = need(peer, "the address of the peer") = -1;
        number = need(endpoint, "the endpoint").connect(&need(text, "the address"));
    });
}

int shunt_connect_packed(shunt_endpoint* endpoint, const void* packed, size_t size, int* peer,
                         shunt_error* error) {
    return guarded(error, [&] {
        int& number = need(peer, "the address of the peer") = -1;
        Address::Packed copy;
        if (size != copy.size()) reject("a packed address", "has SHUNT_ADDRESS_PACKED_SIZE bytes");
        std::ranges::copy(buffer_at(packed, size), copy.begin());
        number = need(endpoint, "the endpoint").connect(Address(copy));
    });
}

int shunt_disconnect(shunt_endpoint* endpoint, int peer, shunt_error* error) {
    return guarded(error, [&] { need(endpoint, "the endpoint").disconnect(peer); });
}

int shunt_progress(shunt_endpoint* endpoint, bool* moved, shunt_error* error) {
    return guarded(error, [&] {
        const bool did = need(endpoint, "the endpoint").progress();
        if (moved != nullptr) *moved = did;
    });
}

int shunt_prepare_wait(shunt_endpoint* endpoint, bool* may_sleep, shunt_error* error) {
    return guarded(error, [&] {
        bool& answer = result(may_sleep, "may_sleep");
        answer = need(endpoint, "the endpoint").prepare_wait();
    });
}

int shunt_fd(shunt_endpoint* endpoint, int* fd, shunt_error* error) {
    return guarded(error, [&] {
        int& answer = need(fd, "the address of the descriptor") = -1;
        answer = need(endpoint, "the endpoint").fd();
    });
}

int shunt_sleep_for(shunt_endpoint* endpoint, int64_t duration_ns, shunt_request** request,
                    shunt_error* error) {
    return start(endpoint, request, error,
                 [&](Endpoint& self) { return self.sleep_for(Duration(duration_ns)); });
}
