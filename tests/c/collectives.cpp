// One of three ranks that run each collective through the C API. Prints how many came out right.
#include <shunt/shunt.h>

#include <array>
#include <iostream>
#include <limits>

namespace {

struct Rank {
    void count(bool right) { rights += right; }
    bool ends_well(int started) {
        return started == 0 && shunt_wait(&request, nullptr, nullptr) == 0;
    }

    template <class T>
    void reduce(int type) {
        const T top = std::numeric_limits<T>::max(), low = std::numeric_limits<T>::lowest();
        const auto gives = [&](int operation, std::array<T, 2> mine, std::array<T, 2> expected) {
            count(ends_well(shunt_allreduce(self, mine.data(), 2, type, operation, 0, &request,
                                            nullptr)) &&
                  mine == expected);
        };
        const T own = static_cast<T>(rank) + 2, extreme = std::array{top, low, T{1}}.at(rank);
        gives(SHUNT_SUM, {own, 1}, {9, 3});
        gives(SHUNT_PRODUCT, {own, 2}, {24, 8});
        gives(SHUNT_MINIMUM, {own, extreme}, {2, low});
        gives(SHUNT_MAXIMUM, {own, extreme}, {4, top});
    }

    shunt_endpoint* self;
    int rank = shunt_rank(self), rights = 0;
    shunt_request* request = nullptr;
};

/// Appends the digits of `high` to those of `low`, which shows the order of the operands.
void append(void* base, const void* low, const void* high, void* result, size_t /*size*/) {
    int joined = *static_cast<const int*>(low);
    for (int rest = *static_cast<const int*>(high); rest > 0; rest /= 10)
        joined *= *static_cast<int*>(base);
    *static_cast<int*>(result) = joined + *static_cast<const int*>(high);
}

}  // namespace

int main() {
    shunt_endpoint* self = nullptr;
    if (shunt_join(nullptr, &self, nullptr) != SHUNT_OK || shunt_size(self) != 3) return 1;
    Rank me{self};
    me.count(me.ends_well(shunt_barrier(self, 0, &me.request, nullptr)));
    int value = me.rank, base = 10;
    me.count(
        me.ends_well(shunt_broadcast(self, 2, &value, sizeof value, 0, &me.request, nullptr)) &&
        value == 2);
    me.reduce<int32_t>(SHUNT_INT32);
    me.reduce<uint32_t>(SHUNT_UINT32);
    me.reduce<int64_t>(SHUNT_INT64);
    me.reduce<uint64_t>(SHUNT_UINT64);
    me.reduce<float>(SHUNT_FLOAT);
    me.reduce<double>(SHUNT_DOUBLE);
    int32_t large = INT32_MAX;
    me.count(me.ends_well(shunt_allreduce(self, &large, 1, SHUNT_INT32, SHUNT_SUM, 0, &me.request,
                                          nullptr)) &&
             large == INT32_MAX - 2);
    value = me.rank + 1;
    me.count(me.ends_well(shunt_allreduce_with(self, &value, sizeof value, append, &base, 0,
                                               &me.request, nullptr)) &&
             value == 123);

    // Rank 0 alone starts a barrier, and tells the others when it has given up.
    if (me.rank == 0) {
        shunt_barrier(self, 1'000'000, &me.request, nullptr);
        me.count(shunt_wait(&me.request, nullptr, nullptr) == SHUNT_TIMED_OUT);
        for (const int peer : {1, 2})
            me.ends_well(shunt_send(self, peer, 1, nullptr, 0, nullptr, &me.request, nullptr));
    } else {
        me.count(me.ends_well(shunt_recv(self, 0, 1, nullptr, 0, nullptr, &me.request, nullptr)));
    }
    std::cout << me.rights << " right\n";
    shunt_endpoint_free(self);
}
