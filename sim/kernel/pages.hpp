#pragma once

#include "shunt/basics.hpp"

namespace shunt::sim {

/// Zeroed, page-aligned memory that costs nothing until it is touched.
class Pages {
public:
    /// With `guarded`, the page below faults. Throws `Error`.
    Pages(std::size_t bytes, bool guarded);
    Pages(const Pages&) = delete;
    ~Pages();

    Bytes bytes() const { return mapping_.subspan(guard_bytes_); }

private:
    std::size_t guard_bytes_;
    Bytes mapping_;
};

}  // namespace shunt::sim
