#include "runtime/linux/devices.hpp"

#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "runtime/support/quantity.hpp"
#include "shunt/error.hpp"

namespace shunt::runtime {

namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

std::string first_line(const std::string& path) {
    std::string line;
    std::ifstream file(path);
    std::getline(file, line);
    return line;
}

unsigned long number_in(const std::string& path) {
    return std::strtoul(first_line(path).c_str(), nullptr, 10);
}

/// sysfs writes a rate like `20 Gb/sec (4X DDR)`.
void set_infiniband_rate(Port& port, const std::string& rate) {
    const std::size_t open = rate.find('('), close = rate.find(')');
    if (open == std::string::npos || close == std::string::npos) return;
    try {
        const Speed speed = parse_speed(rate.substr(open + 1, close - open - 1));
        port.bits_per_second = speed.signalling;
        port.payload_bits_per_second = speed.payload;
    } catch (const Error&) {
        // A lane of a kind unknown here keeps the speed that its driver reports.
    }
}

void describe_rdma(Link& link, const std::string& device) {
    Port& port = link.port;
    const std::string folder = "/sys/class/infiniband/" + device;
    const std::string net = "/sys/bus/pci/devices/" + link.pci_address + "/net/" + port.name;
    port.verbs = device;
    port.verbs_port = static_cast<std::uint8_t>(number_in(net + "/dev_port") + 1);
    port.iwarp = first_line(folder + "/node_type").ends_with("RNIC");
    port.psm_contexts = static_cast<std::uint16_t>(number_in(folder + "/nctxts"));
    if (port.type == "eth") return;
    if (device.starts_with("hfi")) port.type = "opa";
    set_infiniband_rate(port,
                        first_line(folder + "/ports/" + std::to_string(port.verbs_port) + "/rate"));
}

void describe(hwloc_topology_t topology, hwloc_const_cpuset_t cores, Link& link) {
    hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, link.pci_address.c_str());
    if (device == nullptr) return;
    const hwloc_obj* home = hwloc_get_non_io_ancestor_obj(topology, device);
    link.port.far = hwloc_bitmap_intersects(home->cpuset, cores) == 0;
    if (hwloc_bitmap_weight(home->nodeset) == 1) {
        link.port.numa = static_cast<std::int16_t>(hwloc_bitmap_first(home->nodeset));
    }
    for (hwloc_obj_t child = device->io_first_child; child != nullptr;
         child = child->next_sibling) {
        if (child->type == HWLOC_OBJ_OS_DEVICE &&
            child->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS) {
            describe_rdma(link, child->name);
        }
    }
}

Topology load_topology() {
    hwloc_topology_t raw = nullptr;
    if (hwloc_topology_init(&raw) != 0) return {nullptr, hwloc_topology_destroy};
    Topology topology(raw, hwloc_topology_destroy);
    hwloc_topology_set_io_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    hwloc_topology_set_cache_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING |
                                      HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                                      HWLOC_TOPOLOGY_FLAG_NO_DISTANCES);
    if (hwloc_topology_load(raw) != 0) topology.reset();
    return topology;
}

}  // namespace

void describe_devices(std::span<Link> links) {
    const auto on_pci = [](const Link& link) { return !link.pci_address.empty(); };
    if (std::ranges::none_of(links, on_pci)) return;
    const bool one_node = first_line("/sys/devices/system/node/online") == "0";
    if (one_node && access("/sys/class/infiniband", F_OK) != 0) return;

    const Topology topology = load_topology();
    const Bitmap cores(hwloc_bitmap_alloc_full(), hwloc_bitmap_free);
    if (!topology || !cores) return;
    if (hwloc_get_cpubind(topology.get(), cores.get(), HWLOC_CPUBIND_THREAD) != 0) {
        hwloc_bitmap_fill(cores.get());
    }
    for (Link& link : links) {
        if (on_pci(link)) describe(topology.get(), cores.get(), link);
    }
}

}  // namespace shunt::runtime
