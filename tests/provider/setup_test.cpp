// What the provider offers, and how its objects are put together.
#include "tests/provider/fixture.hpp"

namespace shunt::test {
namespace {

TEST_CASE("with no hints there is one offer, of messages and nothing else") {
    blank_hints();
    const Info info = info_for(nullptr);
    REQUIRE((info && info->next == nullptr));
    CHECK(Text(info->fabric_attr->prov_name) == "shunt");
    CHECK(info->caps == (FI_MSG | FI_TAGGED | FI_SEND | FI_RECV | FI_DIRECTED_RECV | FI_SOURCE |
                         FI_LOCAL_COMM | FI_REMOTE_COMM));
    CHECK((info->mode == 0 && info->domain_attr->mr_mode == 0));
    CHECK(info->ep_attr->type == FI_EP_RDM);
    CHECK(info->domain_attr->threading == FI_THREAD_SAFE);
    CHECK(info_for(info.get()));
}

TEST_CASE("an offer follows the hints, and has no primary capability that was not asked for") {
    const Info hints = blank_hints();
    hints->caps = FI_TAGGED | FI_SEND;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->tx_attr->op_flags = FI_COMPLETION;
    hints->tx_attr->msg_order = FI_ORDER_SAS;
    hints->ep_attr->mem_tag_format = 0x30FF;
    hints->domain_attr->av_type = FI_AV_MAP;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    const Info info = info_for(hints.get());
    REQUIRE(info);
    CHECK(info->caps == (FI_TAGGED | FI_SEND | FI_LOCAL_COMM | FI_REMOTE_COMM));
    CHECK((info->mode == 0 && info->tx_attr->op_flags == FI_COMPLETION));
    CHECK(info->ep_attr->mem_tag_format == 0x30FF);
    CHECK(info->domain_attr->av_type == FI_AV_MAP);
    CHECK(info->domain_attr->threading == FI_THREAD_DOMAIN);
}

TEST_CASE("hints that the provider cannot meet find nothing") {
    std::vector<std::function<void(fi_info&)>> wishes{
        [](fi_info& hints) { hints.ep_attr->type = FI_EP_MSG; },
        [](fi_info& hints) { hints.ep_attr->type = FI_EP_DGRAM; },
        [](fi_info& hints) { hints.ep_attr->tx_ctx_cnt = 2; },
        [](fi_info& hints) { hints.ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT; },
        [](fi_info& hints) { hints.addr_format = FI_SOCKADDR_IN; },
        [](fi_info& hints) { hints.tx_attr->inject_size = 257; },
        [](fi_info& hints) { hints.tx_attr->iov_limit = 17; },
        [](fi_info& hints) { hints.tx_attr->op_flags = FI_COMMIT_COMPLETE; },
        [](fi_info& hints) { hints.tx_attr->op_flags = FI_TRANSMIT_COMPLETE; },
        [](fi_info& hints) { hints.tx_attr->comp_order = FI_ORDER_STRICT; },
        [](fi_info& hints) { hints.rx_attr->msg_order = FI_ORDER_RAW; },
        [](fi_info& hints) { hints.rx_attr->op_flags = FI_MULTI_RECV; },
        [](fi_info& hints) { hints.domain_attr->cq_data_size = 8; },
        [](fi_info& hints) { hints.domain_attr->cntr_cnt = 1; },
        [](fi_info& hints) { hints.domain_attr->name = ::strdup("eth0"); },
        [](fi_info& hints) { hints.fabric_attr->name = ::strdup("other"); }};
    for (const std::uint64_t cap : {FI_RMA, FI_ATOMIC, FI_MULTI_RECV, FI_HMEM, FI_TRIGGER, FI_FENCE,
                                    FI_SOURCE_ERR, FI_SHARED_AV, FI_COLLECTIVE}) {
        wishes.emplace_back([cap](fi_info& hints) { hints.caps = FI_MSG | cap; });
    }
    for (std::size_t i = 0; i < wishes.size(); ++i) {
        CAPTURE(i);
        const Info hints = blank_hints();
        wishes[i](*hints);
        CHECK(!info_for(hints.get()));
    }
    CHECK(!info_for(nullptr, "localhost"));
}

TEST_CASE("an endpoint works only once it is bound and enabled") {
    const Node node({.enabled = false}), other;
    CHECK(fi_inject(node.ep, "", 0, 0) == -FI_EOPBADSTATE);
    CHECK(fi_recv(node.ep, nullptr, 0, nullptr, FI_ADDR_UNSPEC, nullptr) == -FI_EOPBADSTATE);
    CHECK(fi_ep_bind(node.ep, &other.cq->fid, FI_RECV) == -FI_EDOMAIN);
    CHECK(fi_ep_bind(node.ep, &other.av->fid, 0) == -FI_EDOMAIN);
    CHECK(fi_ep_bind(node.ep, &node.cq->fid, 0) == -FI_EBADFLAGS);
    CHECK(fi_ep_bind(node.ep, &node.cq->fid, FI_TRANSMIT) == 0);
    CHECK(fi_enable(node.ep) == -FI_ENOCQ);
    CHECK(fi_ep_bind(node.ep, &node.cq->fid, FI_TRANSMIT) == -FI_EINVAL);
    CHECK(fi_ep_bind(node.ep, &node.cq->fid, FI_RECV) == 0);
    CHECK(fi_enable(node.ep) == -FI_ENOAV);

    const fi_addr_t self = node.insert(node);
    CHECK(fi_ep_bind(node.ep, &node.av->fid, 0) == 0);
    CHECK(fi_enable(node.ep) == 0);
    CHECK(fi_ep_bind(node.ep, &node.av->fid, 0) == -FI_EOPBADSTATE);
    CHECK(fi_tinject(node.ep, "me", 2, self, 1) == 0);
    CHECK(node.await(self, 1).source == self);
    for (fid* id : {&node.cq->fid, &node.av->fid, &node.domain->fid, &node.fabric->fid})
        CHECK(fi_close(id) == -FI_EBUSY);
}

TEST_CASE("what is not offered is refused") {
    const Node node({.caps = FI_TAGGED | FI_SEND});
    CHECK(fi_trecv(node.ep, nullptr, 0, nullptr, FI_ADDR_UNSPEC, 0, 0, nullptr) == -FI_EOPNOTSUPP);
    fid_cntr* counter = nullptr;
    fi_cntr_attr counter_attributes{};
    CHECK(fi_cntr_open(node.domain, &counter_attributes, &counter, nullptr) == -FI_ENOSYS);
    fid_cq* queue = nullptr;
    fi_cq_attr queue_attributes{};
    queue_attributes.wait_obj = FI_WAIT_MUTEX_COND;
    CHECK(fi_cq_open(node.domain, &queue_attributes, &queue, nullptr) == -FI_ENOSYS);
    const std::size_t least = 1;
    CHECK(fi_setopt(&node.ep->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, &least, sizeof least) ==
          -FI_ENOPROTOOPT);
}

TEST_CASE("a wrong SHUNT_ variable fails fi_endpoint") {
    const Node node;
    ::setenv("SHUNT_DISABLE", "no-such-network", 1);
    fid_ep* endpoint = nullptr;
    CHECK(fi_endpoint(node.domain, node.info.get(), &endpoint, nullptr) == -FI_EINVAL);
}

}  // namespace
}  // namespace shunt::test
