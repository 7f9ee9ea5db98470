#include "runtime/platform/reserve.hpp"

#include <utility>

#include "shunt/error.hpp"

namespace shunt::runtime {

bool Reserve::spend() { return std::exchange(block_, nullptr) != nullptr; }

bool Reserve::make_room(int attempt) {
    constexpr int most_attempts = 500;
    if (!spend()) platform_.sleep({}, platform_.now() + std::chrono::milliseconds(10));
    return attempt < most_attempts;
}

void Reserve::refuse() {
    spend();
    throw Error(Errc::limit_reached, out_of_memory);
}

}  // namespace shunt::runtime
