// Exchanges checked messages among all ranks until the file `stop` exists. Then the ranks add to
// a counter on rank 0 with one-sided calls, and rank 0 prints the number of rounds.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
enum { LONGEST = 1 << 18 };

static unsigned word(int from, int to, unsigned round, int index) {
    return ((round * 31 + from) * 31 + to) * 2654435761u + index;
}

int main(int argc, char** argv) {
    int rank, ranks, stop = 0;
    unsigned round = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    unsigned *out = malloc(sizeof *out * LONGEST * ranks),
             *in = malloc(sizeof *in * LONGEST * ranks);

    for (; !stop; ++round) {
        const int count = LONGEST >> round % 19;
        for (int i = 0; i < count * ranks; ++i) out[i] = word(rank, i / count, round, i % count);
        MPI_Alltoall(out, count, MPI_UNSIGNED, in, count, MPI_UNSIGNED, WORLD);
        for (int i = 0; i < count * ranks; ++i)
            if (in[i] != word(i / count, rank, round, i % count)) MPI_Abort(WORLD, 3);
        stop = access("stop", F_OK) == 0;
        MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_LOR, WORLD);
    }

    MPI_Win window;
    unsigned* total;
    MPI_Win_allocate(sizeof *total, sizeof *total, MPI_INFO_NULL, WORLD, &total, &window);
    *total = 0;
    MPI_Win_fence(0, window);
    MPI_Accumulate(&round, 1, MPI_UNSIGNED, 0, 0, 1, MPI_UNSIGNED, MPI_SUM, window);
    MPI_Win_fence(0, window);
    if (rank == 0 && *total != round * ranks) MPI_Abort(WORLD, 4);
    MPI_Win_free(&window);
    if (rank == 0) printf("%u rounds were right\n", round);
    MPI_Finalize();
}
