// Rank 0 sends, and makes no further call until rank 1 has the message. Files in the folder given
// as the argument pace the two, so that a script can break the rail first.
#include <filesystem>
#include <fstream>
#include <shunt/shunt.hpp>
#include <thread>

using namespace std::chrono_literals;

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    const std::filesystem::path folder = argv[1];
    const auto compute_until = [&](const char* name) {
        for (int turn = 0; turn < 6000 && !exists(folder / name); ++turn)
            std::this_thread::sleep_for(10ms);
        return exists(folder / name);
    };

    shunt::Endpoint self = shunt::join();
    static_cast<void>(self.route(1 - self.rank()));
    self.barrier().wait().check();
    int value = self.rank() == 0 ? 42 : 0;
    if (self.rank() == 1) {
        self.recv(0, 0, shunt::bytes(value), {.timeout = 50s}).wait().check();
        return value == 42 && std::ofstream(folder / "received") ? 0 : 1;
    }
    if (!std::ofstream(folder / "connected") || !compute_until("broken")) return 1;
    self.send(1, 0, shunt::bytes(value)).wait().check();
    return compute_until("received") && self.stats().replayed_bytes > 0 ? 0 : 1;
}
