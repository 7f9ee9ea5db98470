// A rank that uses MPI and shunt. Each argument is a step: init, finalize, mpi, join, close, shunt.
#include <mpi.h>

#include <iostream>

#include "tests/launchers/exchange.hpp"

using namespace shunt::conformance;

namespace {

void exchange_through_mpi() {
    int rank = 0, size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::vector<int> mine(static_cast<std::size_t>(size), rank), theirs(mine.size(), -1);
    MPI_Alltoall(mine.data(), 1, MPI_INT, theirs.data(), 1, MPI_INT, MPI_COMM_WORLD);
    for (int peer = 0; peer < size; ++peer) expect(theirs[static_cast<std::size_t>(peer)] == peer);
}

}  // namespace

int main(int argc, char** argv) try {
    std::optional<shunt::Endpoint> self;
    std::pair in_mpi(-1, -1), in_shunt(-2, -2);
    std::string used;
    for (const std::string& step : std::vector<std::string>(argv + 1, argv + argc)) {
        if (step == "init") {
            expect(MPI_Init(nullptr, nullptr) == MPI_SUCCESS);
            MPI_Comm_rank(MPI_COMM_WORLD, &in_mpi.first);
            MPI_Comm_size(MPI_COMM_WORLD, &in_mpi.second);
        } else if (step == "finalize") {
            expect(MPI_Finalize() == MPI_SUCCESS);
        } else if (step == "mpi") {
            exchange_through_mpi();
        } else if (step == "join") {
            self = shunt::join();
            in_shunt = {self->rank(), self->size()};
        } else if (step == "close") {
            self.reset();
        } else {
            expect(step == "shunt");
            used = exchange_with_all(*self);
        }
    }
    expect(in_mpi == in_shunt, "MPI and shunt number the ranks differently");
    std::cout << used + '\n' << std::flush;
} catch (const std::exception& error) {
    std::cerr << std::string(error.what()) + '\n';
    return 1;
}
