#include "runtime/ofi/provider.hpp"

#include <fmt/core.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "runtime/ofi/tags.hpp"
#include "shunt/error.hpp"

namespace shunt::runtime {

namespace {

constexpr std::uint32_t api_version = FI_VERSION(1, 11);

/// Nothing for a provider whose addresses are not IP's.
std::optional<Ip> source_of(const fi_info& offer) {
    if (offer.addr_format == FI_SOCKADDR_IN && offer.src_addrlen >= sizeof(sockaddr_in))
        return Ip::v4(ntohl(static_cast<const sockaddr_in*>(offer.src_addr)->sin_addr.s_addr));
    if (offer.addr_format == FI_SOCKADDR_IN6 && offer.src_addrlen >= sizeof(sockaddr_in6))
        return std::bit_cast<Ip>(static_cast<const sockaddr_in6*>(offer.src_addr)->sin6_addr);
    return std::nullopt;
}

bool can_carry_rails(const fi_info& offer) {
    // shunt's own provider would carry its rails on rails.
    return !has_layer(offer.fabric_attr->prov_name, "shunt") &&
           offer.ep_attr->max_msg_size >= packet_bytes &&
           std::bit_width(offer.ep_attr->mem_tag_format) >= PacketTag::bits;
}

}  // namespace

bool has_layer(std::string_view provider, std::string_view layer) {
    return fmt::format(";{};", provider).find(fmt::format(";{};", layer)) != std::string::npos;
}

OfiProvider::OfiProvider(Ofi& ofi, std::string name, const Port* port)
    : ofi_(ofi), name_(std::move(name)), list_(nullptr, {&ofi}) {
    ofi.prepare(name_, port);
    list_ = ask(true);
    for (fi_info* offer = list_.get(); offer != nullptr; offer = offer->next) {
        if (can_carry_rails(*offer)) offers_.push_back(offer);
    }
    if (!offers_.empty()) return;
    if (!list_ && !ask(false)) {
        throw Error(Errc::system, fmt::format("libfabric has no provider {} that finds a device on "
                                              "this host; `fi_info -l` lists the providers",
                                              name_));
    }
    throw Error(Errc::system,
                fmt::format("libfabric's provider {} has no endpoint for tagged messages to other "
                            "hosts that is reliable, keeps their order and needs no prefix",
                            name_));
}

OfiProvider::List OfiProvider::ask(bool demanding) const {
    std::string name = name_;
    fi_fabric_attr fabric{};
    fi_domain_attr domain{};
    fi_ep_attr endpoint{};
    fi_tx_attr sending{};
    fi_rx_attr receiving{};
    fi_info hints{};
    hints.fabric_attr = &fabric;
    hints.domain_attr = &domain;
    hints.ep_attr = &endpoint;
    hints.tx_attr = &sending;
    hints.rx_attr = &receiving;
    fabric.prov_name = name.data();
    hints.mode = demanding ? FI_CONTEXT | FI_CONTEXT2 : ~std::uint64_t{0};
    // Only shunt's own buffers are ever registered, and no peer gets a key.
    domain.mr_mode =
        FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR;
    if (demanding) {
        hints.caps = FI_TAGGED | FI_REMOTE_COMM;
        endpoint.type = FI_EP_RDM;
        sending.msg_order = receiving.msg_order = FI_ORDER_SAS;
        domain.threading = FI_THREAD_DOMAIN;
        domain.resource_mgmt = FI_RM_ENABLED;
    }
    fi_info* list = nullptr;
    return {ofi_.getinfo(api_version, &hints, &list) == 0 ? list : nullptr, {&ofi_}};
}

fi_info& OfiProvider::offer_for(const Port& port, const Ip& address) const {
    const auto is_at_address = [&](const fi_info* offer) { return source_of(*offer) == address; };
    const auto has_no_ip = [](const fi_info* offer) { return !source_of(*offer); };
    const auto is_on_device = [&](const fi_info* offer) {
        const std::string_view domain = offer->domain_attr->name;
        const std::string_view device = domain.substr(0, domain.find('-'));  // `mlx5_0-dgram`
        return has_no_ip(offer) && (domain == port.name || device == port.verbs);
    };
    auto found = std::ranges::find_if(offers_, is_at_address);
    if (found == offers_.end()) found = std::ranges::find_if(offers_, is_on_device);
    if (found == offers_.end() && std::ranges::all_of(offers_, has_no_ip)) found = offers_.begin();
    if (found != offers_.end()) return **found;
    throw Error(Errc::system,
                address.is_any()
                    ? fmt::format("libfabric's provider {} needs an IP address on {} that is not "
                                  "link-local",
                                  name_, port.name)
                    : fmt::format("libfabric's provider {} does not serve {} at {}", name_,
                                  port.name, address.text()));
}

}  // namespace shunt::runtime
