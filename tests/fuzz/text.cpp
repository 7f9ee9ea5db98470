// What people type: addresses, options and quantities. The first line goes to every parser, and the
// lines together are variables and a command line. A parser may throw `Error` and nothing else.
#include <algorithm>

#include "actors/selector/option_table.hpp"
#include "actors/station.hpp"
#include "runtime/support/quantity.hpp"
#include "shunt/address.hpp"
#include "tests/fuzz/targets.hpp"

namespace shunt::fuzz {

namespace {

using namespace actors;
using namespace runtime;

std::size_t accepts(const std::function<void()>& parse) {
    try {
        parse();
        return 1;
    } catch (const Error& error) {
        require(error.code() == Errc::invalid_option && *error.what() != '\0');
        return 0;
    }
}

/// What a parser accepts must survive being printed and read again.
std::size_t parse_line(const std::string& line) {
    std::optional<Duration> duration;
    std::optional<Speed> speed;
    std::optional<Address> address;
    std::optional<ListenAt> place;
    const std::optional<Cidr> subnet = Cidr::parse(line);
    const std::size_t count =
        accepts([&] { format_size(parse_size(line)); }) +
        accepts([&] { duration = parse_duration(line); }) +
        accepts([&] { speed = parse_speed(line); }) + accepts([&] { address.emplace(line); }) +
        accepts([&] { place = ListenAt::parse(line, "SHUNT_ROOT"); }) + (subnet ? 1 : 0);
    if (duration)
        require(parse_duration(exact_duration(*duration)) == duration &&
                !format_duration(*duration).empty());
    if (speed) require(parse_speed(exact_speed(*speed)) == speed);
    if (address) require(Address(address->text()) == address);
    if (place) require(!place->text().empty());
    if (subnet) require(Cidr::parse(subnet->text()) == subnet && subnet->contains(subnet->ip));
    return count;
}

std::size_t run(ConstBytes input) {
    constexpr std::size_t most_lines = 12;
    std::vector<std::string> lines(1);
    for (const std::byte byte : input) {
        if (byte == std::byte{'\n'} && lines.size() < most_lines) {
            lines.emplace_back();
        } else {
            lines.back() += static_cast<char>(byte);
        }
    }
    const Variables variables = [&](const std::string& name) -> std::optional<std::string> {
        for (const std::string& line : lines) {
            if (line.starts_with(name + '=')) return line.substr(name.size() + 1);
        }
        return std::nullopt;
    };
    std::size_t count = parse_line(lines.front());
    count += accepts([&] {
        const auto flags =
            std::ranges::find_if(lines, [](const auto& line) { return line.starts_with('-'); });
        const Options options = parse_option_flags({flags, lines.end()});
        const Settings settings = resolve_settings(options, variables);
        require(settings.peer_timeout > Duration::zero() &&
                settings.first_tcp_port <= settings.last_tcp_port);
        child_variables({}, options, variables);
        if (settings.choices.empty()) throw Error(Errc::invalid_option, "there were no options");
    });
    Address::Packed packed{};
    std::ranges::copy(input.first(std::min(input.size(), packed.size())), packed.begin());
    return count + accepts([&] { require(Address(Address(packed).text()).packed() == packed); });
}

std::vector<Blob> seeds() {
    const Invitation::Packed packed =
        Invitation{{}, {3, 7000, {Ip::loopback(), *Ip::parse("fd00::1")}}}.pack();
    std::vector<Blob> all{{packed.begin(), packed.end()}};
    for (const std::string& text : std::vector<std::string>{
             Address(packed).text(), "1.5 MiB", "15us", "2 min", "25Gb/s", "4xDDR",
             "[fe80::1]:7000", "@name", "node0:7000", "10.0.0.0/8", "fd00::/64",
             "--enable\nib:verbs,eth:tcp\n--rate=10Gb/s",
             "--disable\nsm\n--interface\neth*, 10.0.0.0/8\n--ports\n7000-7003",
             "--mca\nbtl\n^openib,tcp\n--peer-timeout\n1.5s",
             "--mca\nbtl_openib_if_include\nmlx4_0:1",
             "SHUNT_HANDSHAKE=xoob,cm\nSHUNT_MCA=mtl psm\nOMPI_MCA_btl=tcp\n--log\ndebug"}) {
        const ConstBytes bytes = std::as_bytes(std::span(text));
        all.emplace_back(bytes.begin(), bytes.end());
    }
    return all;
}

}  // namespace

const Target text_target{"text", run, seeds};

}  // namespace shunt::fuzz
