// Sends each word to example_server, and prints the answers.
//   example_client address.txt hello world
#include <cstdio>
#include <fstream>
#include <shunt/shunt.hpp>

using namespace std::chrono_literals;

int main(int argc, char** argv) try {
    if (argc < 3) {
        std::fprintf(stderr, "usage: %s ADDRESS_FILE WORD...\n", argv[0]);
        return 2;
    }
    std::string address;
    if (std::ifstream file(argv[1]); !std::getline(file, address)) {
        std::fprintf(stderr, "client: cannot read %s; start the server first\n", argv[1]);
        return 2;
    }

    shunt::Endpoint self = shunt::open();
    const shunt::Peer server = self.connect(address);
    for (int word = 2; word < argc; ++word) {
        const shunt::Tag tag = word;  // The server answers with the tag of the request.
        std::string answer;
        shunt::Request reply = self.recv(server, tag, answer, {.timeout = 10s});
        self.send(server, tag, std::string(argv[word])).wait().check();
        reply.wait().check();
        std::puts(answer.c_str());
    }
} catch (const shunt::Error& error) {
    std::fprintf(stderr, "client: %s\n", error.what());
    return 1;
}
