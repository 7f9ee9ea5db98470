// What libfabric finds when it loads the library.
#include <rdma/providers/fi_prov.h>

#include "provider/fabric.hpp"
#include "provider/info.hpp"

extern "C" [[gnu::visibility("default")]] fi_provider* fi_prov_ini() {
    using namespace shunt::provider;
    // Not const: libfabric keeps its own notes in `context`.
    static fi_provider provider{
        .version = FI_VERSION(SHUNT_MAJOR, SHUNT_MINOR),
        // Open MPI 5 asks for 1.18, which differs from 1.17 only for device memory.
        .fi_version = FI_VERSION(1, 18),
        .context = {},
        .name = provider_name,
        .getinfo = get_info,
        .fabric = open_fabric,
        .cleanup = nullptr};
    return &provider;
}
