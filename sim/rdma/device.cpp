#include "sim/rdma/device.hpp"

#include <cstring>

namespace shunt::sim::rdma {

namespace {

constexpr std::uint32_t pair_numbers = 1 << 24;

/// Calls `copy(memory, done, size)` for each stretch of `size` bytes from `offset` on.
bool walk(const Device& device, const ibv_pd* domain, const Pieces& pieces, std::uint64_t offset,
          std::size_t size, unsigned access, auto copy) {
    std::size_t done = 0;
    for (const ibv_sge& piece : pieces) {
        if (done == size) break;
        if (offset >= piece.length) {
            offset -= piece.length;
            continue;
        }
        std::byte* memory = device.memory(domain, piece, access);
        if (memory == nullptr) return false;
        const std::size_t step = std::min(size - done, piece.length - offset);
        copy(memory + std::exchange(offset, 0), done, step);
        done += step;
    }
    return true;
}

}  // namespace

// Devices start at different numbers, so that mistaking one end's for the other's shows.
Device::Device(Devices& all, std::size_t its_host, const runtime::Port& first, std::uint32_t serial)
    : devices(all),
      host(its_host),
      most_pairs(pair_numbers),
      last_number_(0x100 + 0x40 * (serial % 0x400)) {
    identity.node_type = first.iwarp ? IBV_NODE_RNIC : IBV_NODE_CA;
    identity.transport_type = first.iwarp ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
    first.verbs.copy(identity.name, sizeof identity.name - 1);
}

DevicePort* Device::port(std::uint8_t number) {
    return number >= 1 && number <= ports.size() ? &ports[number - 1] : nullptr;
}

ibv_device_attr Device::attributes() const {
    constexpr int plenty = 1 << 20;
    ibv_device_attr attributes{};
    attributes.node_guid = to_gid(ports.front().default_gid()).global.interface_id;
    attributes.sys_image_guid = attributes.node_guid;
    attributes.max_mr_size = UINT64_MAX;
    attributes.page_size_cap = 4096;
    attributes.device_cap_flags = IBV_DEVICE_RC_RNR_NAK_GEN | (xrc ? IBV_DEVICE_XRC : 0);
    attributes.max_qp = int(most_pairs);
    attributes.max_qp_wr = attributes.max_srq_wr = most_requests;
    attributes.max_sge = attributes.max_srq_sge = most_pieces;
    attributes.max_cqe = most_completions;
    attributes.max_cq = attributes.max_mr = attributes.max_pd = plenty;
    attributes.max_ah = attributes.max_srq = plenty;
    attributes.max_qp_rd_atom = attributes.max_qp_init_rd_atom = most_reads;
    attributes.max_pkeys = 1;
    attributes.phys_port_cnt = static_cast<std::uint8_t>(ports.size());
    return attributes;
}

std::byte* Device::memory(const ibv_pd* domain, const ibv_sge& range, unsigned access) const {
    const auto entry = regions.find(range.lkey / 2);
    if (entry == regions.end()) return nullptr;
    const Region& region = *entry->second;
    const std::uint32_t key = access == IBV_ACCESS_REMOTE_WRITE ? region.rkey : region.lkey;
    const std::uint64_t offset = range.addr - reinterpret_cast<std::uintptr_t>(region.addr);
    if (range.lkey != key || region.pd != domain || (region.access & access) != access ||
        offset > region.length || range.length > region.length - offset)
        return nullptr;
    return static_cast<std::byte*>(region.addr) + offset;
}

bool Device::gather(const ibv_pd* domain, const Pieces& from, std::uint64_t offset,
                    Bytes into) const {
    return walk(*this, domain, from, offset, into.size(), 0,
                [&](const std::byte* memory, std::size_t done, std::size_t size) {
                    std::memcpy(&into[done], memory, size);
                });
}

bool Device::scatter(const ibv_pd* domain, const Pieces& into, std::uint64_t offset,
                     ConstBytes from) const {
    return walk(*this, domain, into, offset, from.size(), IBV_ACCESS_LOCAL_WRITE,
                [&](std::byte* memory, std::size_t done, std::size_t size) {
                    std::memcpy(memory, &from[done], size);
                });
}

}  // namespace shunt::sim::rdma
