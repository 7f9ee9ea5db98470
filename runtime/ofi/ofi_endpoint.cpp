#include "runtime/ofi/ofi_endpoint.hpp"

#include <fmt/core.h>
#include <rdma/fi_cm.h>

#include <algorithm>

namespace shunt::runtime {

namespace {

constexpr std::size_t longest_name = 256;

/// These do their work, or at least their retransmissions, only inside a poll. A descriptor that
/// they hand out stays silent meanwhile.
bool needs_polling(std::string_view provider) {
    return std::ranges::any_of(std::array{"psm", "psm2", "psm3", "opx", "ofi_rxd"},
                               [&](const char* layer) { return has_layer(provider, layer); });
}

/// Gives `owner` what `open` makes.
template <class Owner>
int open_into(Owner& owner, auto open) {
    typename Owner::pointer made = nullptr;
    const int result = open(&made);
    if (result == 0) owner.reset(made);
    return result;
}

}  // namespace

OfiEndpoint::OfiEndpoint(Ofi& ofi, fi_info& offer)
    : provider(offer.fabric_attr->prov_name),
      inject_limit(offer.tx_attr->inject_size),
      message_limit(offer.ep_attr->max_msg_size),
      ofi_(ofi),
      registration_rules_(offer.domain_attr->mr_mode) {
    check(open_into(fabric_, [&](auto made) { return ofi.fabric(offer.fabric_attr, made); }),
          "open its fabric");
    check(open_into(domain_,
                    [&](auto made) { return fi_domain(fabric_.get(), &offer, made, nullptr); }),
          "open a domain");
    fi_av_attr table{};
    table.type = offer.domain_attr->av_type;
    check(open_into(addresses_,
                    [&](auto made) { return fi_av_open(domain_.get(), &table, made, nullptr); }),
          "open an address vector");
    open_completions();
    check(open_into(endpoint_,
                    [&](auto made) { return fi_endpoint(domain_.get(), &offer, made, nullptr); }),
          "open an endpoint");
    check(fi_ep_bind(get(), &addresses_->fid, 0), "bind its address vector");
    check(fi_ep_bind(get(), &completions_->fid, FI_TRANSMIT | FI_RECV), "bind its queue");
    check(fi_enable(get()), "enable its endpoint");

    std::size_t size = longest_name;
    name_.resize(size);
    check(fi_getname(&endpoint_->fid, name_.data(), &size), "name its endpoint");
    name_.resize(size);
}

void OfiEndpoint::open_completions() {
    const auto open = [&](fi_wait_obj wait) {
        fi_cq_attr attributes{};
        attributes.format = FI_CQ_FORMAT_TAGGED;
        attributes.wait_obj = wait;
        return open_into(completions_, [&](auto made) {
            return fi_cq_open(domain_.get(), &attributes, made, nullptr);
        });
    };
    if (!needs_polling(provider) && open(FI_WAIT_FD) == 0 &&
        fi_control(&completions_->fid, FI_GETWAIT, &fd_) == 0) {
        return;
    }
    fd_ = -1;
    check(open(FI_WAIT_NONE), "open a completion queue");
}

void OfiEndpoint::check(int result, std::string_view what) const {
    if (result == 0) return;
    throw Error(Errc::system, fmt::format("libfabric's provider {} cannot {}: {}", provider, what,
                                          explain(result)));
}

std::string OfiEndpoint::explain(std::ptrdiff_t error) const {
    return ofi_.strerror(static_cast<int>(std::abs(error)));
}

bool OfiEndpoint::arm() const {
    fid* queue = &completions_->fid;
    return fi_trywait(fabric_.get(), &queue, 1) != -FI_EAGAIN;
}

fi_addr_t OfiEndpoint::address_of(const Blob& name) {
    if (const auto entry = known_.find(name); entry != known_.end()) return entry->second;
    // The provider reads as many bytes as its format has, or up to a zero, whatever was sent.
    Blob padded = name;
    padded.resize(longest_name + 1);
    padded.back() = {};
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    if (fi_av_insert(addresses_.get(), padded.data(), 1, &address, 0, nullptr) != 1)
        return FI_ADDR_NOTAVAIL;
    return known_[name] = address;
}

std::optional<void*> OfiEndpoint::describe(Bytes memory) {
    if ((registration_rules_ & FI_MR_LOCAL) == 0) return nullptr;
    Fid<fid_mr> region;
    if (open_into(region, [&](auto made) {
            return fi_mr_reg(domain_.get(), memory.data(), memory.size(), FI_SEND | FI_RECV, 0,
                             regions_.size(), 0, made, nullptr);
        }) != 0) {
        return std::nullopt;
    }
    fid_mr* kept = regions_.emplace_back(std::move(region)).get();
    if ((registration_rules_ & FI_MR_ENDPOINT) != 0 &&
        (fi_mr_bind(kept, &endpoint_->fid, 0) != 0 || fi_mr_enable(kept) != 0)) {
        return std::nullopt;
    }
    return fi_mr_desc(kept);
}

}  // namespace shunt::runtime
