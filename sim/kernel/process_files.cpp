// A simulated process's descriptors. Each call pays first, since other threads may run meanwhile.
#include "sim/cluster/cards.hpp"
#include "sim/kernel/process.hpp"

namespace shunt::sim {

using runtime::Opened;
using runtime::SocketAddress;

Opened Process::install(Made made) {
    if (!made.file) return {-1, failure(made.error)};
    while (lowest_free_ < files_.size() && files_[lowest_free_]) ++lowest_free_;
    if (lowest_free_ == files_.size()) files_.emplace_back();
    files_[lowest_free_] = std::move(made.file);
    return {static_cast<int>(lowest_free_)};
}

const std::shared_ptr<File>& Process::file(int fd) {
    if (std::size_t(fd) < files_.size() && files_[fd]) return files_[fd];
    misuse("it used a descriptor that is not open");
    return broken_;
}

void Process::close(int fd) {
    spend();
    if (file(fd) == broken_) return;
    std::exchange(files_[fd], nullptr)->close();
    lowest_free_ = std::min(lowest_free_, std::size_t(fd));
}

Opened Process::open_signal() { return install({std::make_shared<Signal>()}); }

void Process::signal(int fd) {
    spend();
    if (auto* signal = as<Signal>(fd)) signal->set(true);
}

void Process::clear(int fd) {
    spend();
    if (auto* signal = as<Signal>(fd)) signal->set(false);
}

Opened Process::open_poller() { return install({std::make_shared<Poller>()}); }

std::error_code Process::watch(int poller, int fd, std::uint64_t token, bool writable) {
    auto* set = as<Poller>(poller);
    if (set == nullptr || file(fd) == broken_) return failure(std::errc::bad_file_descriptor);
    set->watch(fd, *file(fd), token, writable);
    return {};
}

void Process::unwatch(int poller, int fd) {
    if (auto* set = as<Poller>(poller)) set->unwatch(fd);
}

std::size_t Process::poll(int poller, std::span<runtime::Readiness> ready) {
    spend();
    auto* set = as<Poller>(poller);
    return set == nullptr ? 0 : set->poll(ready);
}

std::vector<runtime::Ip> Process::resolve(const std::string& host) {
    if (const auto ip = runtime::Ip::parse(host)) return {*ip};
    if (host == "localhost") return {runtime::Ip::loopback()};
    std::vector<runtime::Ip> ips;
    const auto named = std::ranges::find(kernel_.cluster.hosts, host, &Host::name);
    if (named == kernel_.cluster.hosts.end()) return ips;
    for (const HostPort& entry : named->ports) {
        if (!entry.network) continue;
        for (const runtime::Cidr& cidr : entry.port.addresses) ips.push_back(cidr.ip);
    }
    return ips;
}

Opened Process::listen(const SocketAddress& address) {
    spend();
    if (killed_) return install({nullptr, std::errc::network_down});
    return install(kernel_.sockets.listen(host_, rank_, address));
}

Opened Process::accept(int listener) {
    spend();
    auto* listening = as<Listening>(listener);
    if (listening == nullptr || listening->waiting.empty()) return {};
    std::shared_ptr<File> accepted = std::move(listening->waiting.front());
    listening->waiting.pop_front();
    return install({std::move(accepted)});
}

Opened Process::dial(const SocketAddress& to, const std::string& port, const runtime::Ip& from) {
    spend();
    if (killed_) return install({nullptr, std::errc::network_down});
    return install(kernel_.sockets.dial(host_, rank_, to, port, from));
}

SocketAddress Process::local_address(int socket) {
    if (const auto* listening = as<Listening>(socket)) return listening->address;
    const auto* tcp = as<TcpSocket>(socket);
    return tcp == nullptr ? SocketAddress{} : tcp->address;
}

SocketAddress Process::remote_address(int socket) {
    const auto* tcp = as<TcpSocket>(socket);
    return tcp == nullptr ? SocketAddress{} : tcp->peer->address;
}

IoResult Process::read(int socket, Bytes into, std::vector<int>* passed) {
    spend();
    Files files;
    const IoResult result = file(socket)->read(into, files);
    for (std::shared_ptr<File>& one : files) {
        if (passed != nullptr) passed->push_back(install({std::move(one)}).fd);
    }
    scheduler_.note(result.bytes);
    if (result.bytes > 0) copied(result.bytes);
    return result;
}

IoResult Process::write(int socket, std::span<const ConstBytes> pieces,
                        std::span<const int> passed) {
    spend();
    if (const std::optional<IoResult> taken = write_traced(socket, pieces)) return *taken;
    Files files;
    for (const int fd : passed) files.push_back(file(fd));
    File& stream = *file(socket);
    const IoResult result = stream.write(pieces, files);
    scheduler_.note(result.bytes);
    if (result.bytes == 0) return result;
    std::size_t offered = 0;
    for (const ConstBytes piece : pieces) offered += piece.size();
    stream.cut_short = result.bytes < offered;
    copied(result.bytes);
    return result;
}

std::optional<runtime::WireHealth> Process::health(int socket) {
    spend();
    const auto* tcp = as<TcpSocket>(socket);
    return tcp == nullptr ? std::nullopt : std::optional(tcp->health());
}

Opened Process::open_memory(std::size_t bytes) {
    return install({std::make_shared<Memory>(bytes)});
}

std::byte* Process::map(int memory, std::size_t bytes, bool /*writable*/, std::error_code& error) {
    const auto* shared = as<Memory>(memory);
    if (shared == nullptr || shared->pages.bytes().size() != bytes) {
        error = failure(std::errc::invalid_argument);
        return nullptr;
    }
    mappings_.push_back(file(memory));
    return shared->pages.bytes().data();
}

void Process::unmap(std::byte* mapping, std::size_t /*bytes*/) {
    const auto entry = std::ranges::find(mappings_, mapping, [](const auto& memory) {
        return static_cast<const Memory&>(*memory).pages.bytes().data();
    });
    if (entry == mappings_.end()) return kernel_.on_misuse(rank_, "it unmapped memory twice");
    mappings_.erase(entry);
}

std::vector<runtime::Port> Process::ports() {
    spend();
    std::vector<runtime::Port> ports = rank_ports(kernel_.cluster, rank_);
    for (std::size_t index = 0; index < ports.size(); ++index)
        ports[index].up = kernel_.fabric.adapter({host_, index}).up();
    return ports;
}

Opened Process::open_port_monitor() {
    const auto monitor = std::make_shared<Signal>();
    monitors_.push_back(monitor);
    return install({monitor});
}

void Process::ports_changed() {
    for (const std::weak_ptr<Signal>& entry : monitors_) {
        if (const auto monitor = entry.lock()) monitor->set(true);
    }
}

}  // namespace shunt::sim
