#include "cli/run/cores.hpp"

#include <hwloc.h>
#include <sched.h>

#include <memory>

#include "cli/run/descriptor.hpp"

namespace shunt::cli {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

/// Loads only the cores that this process may use: caches and devices would slow every start.
Topology load_cores() {
    hwloc_topology_t raw = nullptr;
    if (hwloc_topology_init(&raw) != 0) throw_errno("cannot start hwloc");
    Topology topology(raw, hwloc_topology_destroy);
    hwloc_topology_set_all_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(raw, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_flags(
        raw, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING |
                 HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING | HWLOC_TOPOLOGY_FLAG_NO_DISTANCES |
                 HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
    if (hwloc_topology_load(raw) != 0)
        throw_errno("hwloc cannot read this host's cores (`--bind none` does without)");
    return topology;
}

}  // namespace

std::vector<Core> choose_cores(int ranks) {
    if (ranks > ::sysconf(_SC_NPROCESSORS_ONLN)) return {};
    const Topology topology = load_cores();
    const int depth = hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE);
    std::vector<Core> cores;
    for (int rank = 0; rank < ranks; ++rank) {
        const hwloc_obj* found = hwloc_get_obj_by_depth(topology.get(), depth, rank);
        if (found == nullptr) return {};
        Core& core = cores.emplace_back();
        for (int thread = hwloc_bitmap_first(found->cpuset); thread >= 0;
             thread = hwloc_bitmap_next(found->cpuset, thread))
            core.push_back(thread);
    }
    return cores;
}

bool bind_to(const Core& core) {
    std::vector<cpu_set_t> mask(core.back() / CPU_SETSIZE + 1);
    const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
    for (const unsigned thread : core) CPU_SET_S(thread, bytes, mask.data());
    return ::sched_setaffinity(0, bytes, mask.data()) == 0;
}

}  // namespace shunt::cli
