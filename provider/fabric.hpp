#pragma once

#include "provider/object.hpp"

namespace shunt::provider {

class Fabric : public Object<Fabric, fid_fabric> {
public:
    explicit Fabric(void* context);
};

int open_fabric(fi_fabric_attr* attributes, fid_fabric** fabric, void* context);

}  // namespace shunt::provider
