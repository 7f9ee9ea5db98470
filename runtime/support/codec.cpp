#include "runtime/support/codec.hpp"

#include <algorithm>

namespace shunt::runtime {

void Encoder::append(const void* data, std::size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    bytes_.insert(bytes_.end(), first, first + size);
}

void Decoder::extract(void* data, std::size_t size) {
    good_ &= size <= rest_.size();
    if (!good_) return;
    std::copy_n(rest_.begin(), size, static_cast<std::byte*>(data));
    rest_ = rest_.subspan(size);
}

}  // namespace shunt::runtime
