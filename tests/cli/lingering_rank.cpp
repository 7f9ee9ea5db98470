// The rank that the argument names exits once it has joined. The others keep their endpoints open
// for longer than the launcher takes to notice a job that cannot assemble.
#include <shunt/shunt.hpp>

int main(int argc, char** argv) {
    shunt::Endpoint self = shunt::join();
    if (argc > 1 && self.rank() != std::stoi(argv[1]))
        self.sleep_for(std::chrono::seconds(3)).wait().check();
}
