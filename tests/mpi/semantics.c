// Checks the MPI calls that need more of a provider than sends and receives. Takes 2 ranks or more.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) \
    ((condition) ? 0     \
                 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), MPI_Abort(WORLD, 1)))

enum { LONG = 100000, THREADS = 3 };
static int rank, ranks, next, previous;
static int out[LONG], in[LONG];

static void check_received(const MPI_Status* status, int tag, int count) {
    int got;
    MPI_Get_count(status, MPI_INT, &got);
    CHECK(status->MPI_SOURCE == previous && status->MPI_TAG == tag && got == count);
    for (int i = 0; i < count; ++i) CHECK(in[i] == previous + i), in[i] = -1;
}

static void probe_and_claim(int count) {
    MPI_Request sends[2];
    MPI_Status status;
    MPI_Message message;
    int found;
    MPI_Isend(out, count, MPI_INT, next, 1, WORLD, &sends[0]);
    MPI_Isend(out, 1, MPI_INT, next, 1, WORLD, &sends[1]);
    MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &found, &status);
    CHECK(!found);
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == 1);
    MPI_Mprobe(previous, 1, WORLD, &message, &status);
    MPI_Recv(in, LONG, MPI_INT, previous, 1, WORLD, &status);
    check_received(&status, 1, 1);
    MPI_Mrecv(in, LONG, MPI_INT, &message, &status);
    check_received(&status, 1, count);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
}

static void synchronous(int count) {
    MPI_Request send;
    MPI_Status status;
    int done;
    MPI_Issend(out, count, MPI_INT, next, 2, WORLD, &send);
    MPI_Probe(previous, 2, WORLD, &status);
    MPI_Test(&send, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Recv(in, LONG, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &status);
    check_received(&status, 2, count);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void truncation(int count) {
    MPI_Request send;
    int class;
    MPI_Isend(out, count, MPI_INT, next, 3, WORLD, &send);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    in[count - 1] = -7;
    MPI_Error_class(MPI_Recv(in, count - 1, MPI_INT, previous, 3, WORLD, MPI_STATUS_IGNORE),
                    &class);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    CHECK(class == MPI_ERR_TRUNCATE && in[count - 1] == -7);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void cancellation(void) {
    MPI_Request receive;
    MPI_Status status;
    int cancelled;
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, &receive);
    MPI_Cancel(&receive);
    MPI_Wait(&receive, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

static void to_self(int count) {
    MPI_Sendrecv(out, count, MPI_INT, rank, 5, in, LONG, MPI_INT, rank, 5, WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < count; ++i) CHECK(in[i] == out[i]);
}

static void* exchange(void* tag) {
    for (int round = 0; round < 100; ++round) {
        int got = -1;
        MPI_Sendrecv(&round, 1, MPI_INT, next, *(int*)tag, &got, 1, MPI_INT, previous, *(int*)tag,
                     WORLD, MPI_STATUS_IGNORE);
        CHECK(got == round);
    }
    return NULL;
}

static void threads(void) {
    pthread_t started[THREADS];
    int tags[THREADS];
    for (int i = 0; i < THREADS; ++i) {
        tags[i] = 10 + i;
        CHECK(pthread_create(&started[i], NULL, exchange, &tags[i]) == 0);
    }
    for (int i = 0; i < THREADS; ++i) pthread_join(started[i], NULL);
}

int main(int argc, char** argv) {
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    for (int i = 0; i < LONG; ++i) out[i] = rank + i;

    for (int count = 10; count <= LONG; count *= 100) {
        probe_and_claim(count);
        synchronous(count);
        truncation(count);
        to_self(count);
        MPI_Barrier(WORLD);
    }
    cancellation();
    threads();
    MPI_Barrier(WORLD);
    if (rank == 0) puts("all right");
    MPI_Finalize();
}
