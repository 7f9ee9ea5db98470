/* In C: each rank passes its number to the next, and all add up what they got.
 *   shunt run -n 4 example_c_ring */
#include <shunt/shunt.h>
#include <stdio.h>

enum { token_tag = 7 };

/* Returns whether all went well. If not, `error` says why. */
static bool ring(shunt_endpoint* self, shunt_error* error) {
    const int rank = shunt_rank(self), size = shunt_size(self);
    const shunt_recv_options patient = {.timeout_ns = INT64_C(5000000000)};
    int32_t mine = rank, theirs = -1, total = 0;
    shunt_request* requests[2] = {NULL, NULL};
    shunt_status got[2];

    bool failed = shunt_recv(self, SHUNT_ANY_PEER, token_tag, &theirs, sizeof theirs, &patient,
                             &requests[0], error) ||
                  shunt_send(self, (rank + 1) % size, token_tag, &mine, sizeof mine, NULL,
                             &requests[1], error) ||
                  shunt_wait_all(requests, 2, got, error);
    shunt_request_free(&requests[0]); /* If the send did not start, this frees `theirs`. */
    if (failed) return false;

    total = theirs;
    failed = shunt_allreduce(self, &total, 1, SHUNT_INT32, SHUNT_SUM, 0, requests, error) ||
             shunt_wait(requests, NULL, error);
    if (failed) return false;
    printf("rank %d of %d got %d from rank %d, of %d in all\n", rank, size, (int)theirs,
           got[0].peer, (int)total);
    return true;
}

int main(void) {
    shunt_error error;
    shunt_endpoint* self = NULL;
    const bool ok = shunt_join(NULL, &self, &error) == SHUNT_OK && ring(self, &error) &&
                    shunt_close(self, &error) == SHUNT_OK;
    if (!ok) fprintf(stderr, "ring: %s\n", error.text);
    shunt_endpoint_free(self);
    return ok ? 0 : 1;
}
