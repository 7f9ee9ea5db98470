#pragma once

#include <atomic>

#include "shunt/status.hpp"

namespace shunt::detail {

class Core;

/// The part of an operation that inline code reads. `status` is final once `done` is set.
struct Outcome {
    Status status{};
    Core* core = nullptr;
    std::atomic<bool> done{false};
};

/// A container that a receive sizes to fit its message.
struct Resizable {
    void* container = nullptr;
    /// Makes room for at least `size` bytes and returns the storage.
    Bytes (*resize)(void* container, std::size_t size) = nullptr;
};

}  // namespace shunt::detail
