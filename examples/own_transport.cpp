// Ranks greet their neighbours over the transport in socket_files.hpp.
//   shunt run -n 2 example_own_transport
#include <cstdio>
#include <shunt/shunt.hpp>

#include "socket_files.hpp"

int main() try {
    const auto files =
        std::make_shared<example::SocketFiles>(std::filesystem::temp_directory_path());
    shunt::Endpoint self =
        shunt::join({.enable = "files", .disable = "shm", .transports = {files}});
    const shunt::Peer next = (self.rank() + 1) % self.size();

    std::string greeting;
    std::array requests{self.send(next, 0, "hello from rank " + std::to_string(self.rank())),
                        self.recv(shunt::any_peer, 0, greeting)};
    shunt::wait_all(requests).check();
    for (const auto& [transport, bytes] : self.stats().bytes_by_transport) {
        std::printf("rank %d got \"%s\" and sent %zu bytes over %s\n", self.rank(),
                    greeting.c_str(), static_cast<std::size_t>(bytes), transport.c_str());
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "own_transport: %s\n", error.what());
    return 1;
}
