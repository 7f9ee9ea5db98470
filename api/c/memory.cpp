#include "api/c/boundary.hpp"

using namespace shunt::c;

struct shunt_registration : shunt::Registration {};

int shunt_register_memory(shunt_endpoint* endpoint, const void* buffer, size_t size,
                          shunt_registration** registration, shunt_error* error) {
    return guarded(error, [&] {
        shunt_registration*& made = result(registration, "the address of the registration");
        made = new shunt_registration{
            need(endpoint, "the endpoint").register_memory(buffer_at(buffer, size))};
    });
}

void shunt_registration_free(shunt_registration* registration) { delete registration; }
