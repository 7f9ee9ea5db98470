#pragma once

#include <algorithm>
#include <cstring>
#include <functional>

#include "shunt/basics.hpp"

namespace shunt {

/// Operations for `allreduce`. Any callable that takes two elements and returns one will do.
inline constexpr std::plus<> sum{};
inline constexpr std::multiplies<> product{};
inline constexpr auto minimum = [](const auto& a, const auto& b) { return std::min(a, b); };
inline constexpr auto maximum = [](const auto& a, const auto& b) { return std::max(a, b); };

namespace detail {

/// Sets `result[i] = low[i] op high[i]`, where `low` comes from the lower ranks.
using Reducer = std::function<void(ConstBytes low, ConstBytes high, Bytes result)>;

template <class T, class Op>
Reducer reducer(Op op) {
    return [op](ConstBytes low, ConstBytes high, Bytes result) {
        for (std::size_t at = 0; at < result.size(); at += sizeof(T)) {
            T left, right;
            std::memcpy(&left, low.data() + at, sizeof(T));
            std::memcpy(&right, high.data() + at, sizeof(T));
            left = static_cast<T>(op(left, right));
            std::memcpy(result.data() + at, &left, sizeof(T));
        }
    };
}

}  // namespace detail
}  // namespace shunt
