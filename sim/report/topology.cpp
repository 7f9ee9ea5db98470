#include "runtime/support/quantity.hpp"
#include "sim/report/sections.hpp"
#include "sim/report/wording.hpp"

// Hosts are rows and switches are upright bars. Each port is a wire from its host to a dot.
namespace shunt::sim::report {
namespace {

constexpr std::size_t max_separate_hosts = 6, max_groups = 16, max_switches = 8, max_links = 16;
constexpr double host_width = 230, wire_label_width = 210, header_height = 46, row_height = 26;

/// Hosts that follow each other in the file and are wired alike.
using Group = std::span<const Result::Host>;

bool alike(const Result::Host& a, const Result::Host& b) {
    const auto wiring = [](const Result::Port& port) {
        return std::tie(port.name, port.network, port.gbps);
    };
    return a.ranks == b.ranks && std::ranges::equal(a.ports, b.ports, {}, wiring, wiring);
}

std::vector<Group> groups_of(const std::vector<Result::Host>& hosts) {
    std::vector<Group> groups;
    for (const Result::Host& host : hosts) {
        if (hosts.size() > max_separate_hosts && !groups.empty() && alike(groups.back()[0], host)) {
            groups.back() = {groups.back().data(), groups.back().size() + 1};
        } else {
            groups.emplace_back(&host, 1);
        }
    }
    return groups;
}

std::string_view style_of(const Result::Network& network) {
    const std::string& type = network.type;
    return type == "eth" || type == "ib" || type == "opa" ? std::string_view(type) : "note";
}

class Diagram {
public:
    explicit Diagram(const Result& result)
        : networks_(result.networks), switches_(std::min(max_switches, networks_.size())) {}

    std::size_t switches() const { return switches_; }

    void add(Group group) {
        const Result::Host &first = group.front(), &last = group.back();
        const double rows = static_cast<double>(first.ports.size());
        const double height = std::max(rows * row_height + 8, group.size() > 1 ? 64.0 : 48.0);
        const Peer last_rank = last.first_rank + last.ranks - 1;
        Html shapes = markup(R"(<rect class="box" x="1" y="{}" width="{}" height="{}" rx="6"/>)",
                             bottom_, host_width, height);
        const auto write = [&](int row, std::string_view style, std::string_view text) {
            shapes += label(12, bottom_ + 20 + 17 * row, host_width - 20, style, text);
        };
        write(0, "strong", group.size() > 1 ? first.name + " to " + last.name : first.name);
        write(1, "dim",
              last_rank == first.first_rank
                  ? rank_name(last_rank)
                  : fmt::format("ranks {}-{}", first.first_rank, last_rank));
        if (group.size() > 1) write(2, "dim", counted(group.size(), "like host"));

        double y = bottom_ + (height - rows * row_height) / 2 + 19;
        for (const Result::Port& port : first.ports) {
            shapes += wire(port, y);
            y += row_height;
        }
        shapes_ += markup(R"(<g class="host">{}</g>)", shapes);
        bottom_ += height + 10;
    }

    /// Returns false if one of its switches is not drawn.
    bool add(const Result::Link& link) {
        const auto [a, b] = std::minmax(link.between[0], link.between[1]);
        if (b >= switches_) return false;
        const double y = bottom_ + 14;
        shapes_ += markup(R"(<g class="link {}">{}{}{}{}</g>)", style_of(networks_[a]),
                          line(x(a), y, x(b), y, "wire"), dot(a, y), dot(b, y),
                          label(x(a) - 12, y + 4, 200, "end halo", "link, " + rate(link.gbps)));
        bottom_ += row_height;
        return true;
    }

    Html draw() const {
        Html shapes;
        for (std::size_t i = 0; i < switches_; ++i) {
            const Result::Network& network = networks_[i];
            shapes += markup(R"(<g class="network {}">{}{}{}</g>)", style_of(network),
                             label(x(i), 14, spacing() - 6, "middle strong", network.name),
                             label(x(i), 30, spacing() - 6, "middle dim",
                                   network.type + " " + runtime::format_duration(network.latency)),
                             line(x(i), header_height - 2, x(i), bottom_ - 4, "switch"));
        }
        shapes += shapes_;
        return drawing(page_width, bottom_ + 2, "Hosts, their ports and the switches", shapes);
    }

private:
    static constexpr double first_column = host_width + wire_label_width;

    double spacing() const {
        return std::min(200.0, (page_width - first_column) / static_cast<double>(switches_));
    }
    double x(std::size_t network) const {
        return first_column + spacing() * (static_cast<double>(network) + 0.5);
    }
    Html dot(std::size_t network, double y) const {
        return markup(R"(<circle class="solid" cx="{}" cy="{}" r="6.5"/>)", x(network), y);
    }

    Html wire(const Result::Port& port, double y) const {
        const auto name = [&](std::string_view remark) {
            return label(host_width + 12, y - 5, wire_label_width, "",
                         fmt::format("{}  {}", port.name, remark));
        };
        const auto network = static_cast<std::size_t>(port.network);
        if (port.network >= 0 && network < switches_) {
            return markup(R"(<g class="{}">{}{}{}</g>)", style_of(networks_[network]),
                          line(host_width + 1, y, x(network), y, "wire"), dot(network, y),
                          name(port.gbps > 0 ? rate(port.gbps) : ""));
        }
        return markup(
            R"(<g class="note">{}{}</g>)", line(host_width + 1, y, first_column, y, "wire dropped"),
            name(port.network < 0 ? "inside the host" : "to " + networks_.at(network).name));
    }

    const std::vector<Result::Network>& networks_;
    std::size_t switches_;
    Html shapes_;
    double bottom_ = header_height;
};

}  // namespace

Html topology(const Result& result) {
    if (result.hosts.empty()) return {};
    Diagram diagram(result);
    std::size_t hosts = 0, links = 0;
    const std::vector<Group> groups = groups_of(result.hosts);
    for (const Group group : at_most(max_groups, groups)) {
        diagram.add(group);
        hosts += group.size();
    }
    for (const Result::Link& link : result.links) {
        if (links < max_links && diagram.add(link)) ++links;
    }
    return markup(R"(<p class="aside">Each bar is a switch, and each dot a cable into it. )"
                  "Rates are payload rates.</p>{}{}{}{}",
                  diagram.draw(), left_out(result.hosts.size() - hosts, "host"),
                  left_out(result.networks.size() - diagram.switches(), "network"),
                  left_out(result.links.size() - links, "link"));
}

}  // namespace shunt::sim::report
