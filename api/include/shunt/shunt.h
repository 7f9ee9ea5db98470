/* shunt's C API, for C99 and later and for other languages' bindings.
 *
 * Calls behave as the C++ calls of the same name. One that can fail returns SHUNT_OK or another
 * code, and on failure fills in `error` unless that is NULL. Options may be NULL, and all zeros
 * means the defaults. A `timeout_ns` of 0 sets no limit, and one below 0 has passed already.
 */
#ifndef SHUNT_SHUNT_H
#define SHUNT_SHUNT_H
/* NOLINTBEGIN(modernize-use-using) */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

enum {
    SHUNT_PENDING = -1, /* Not an error: shunt_test or shunt_try_probe would have to wait. */
    SHUNT_OK = 0,
    SHUNT_CANCELLED,   /* Ended before the match. Nothing was delivered. */
    SHUNT_TIMED_OUT,   /* Ended before the match. Nothing was delivered. */
    SHUNT_INTERRUPTED, /* Ended after the match, or unasked. Delivery is unknown. */
    SHUNT_TRUNCATED,   /* The message is longer than the buffer. The status has its real size. */
    SHUNT_TOO_SHORT,   /* The message is shorter than the buffer of an `exact` receive. */
    SHUNT_INVALID_PEER,
    SHUNT_PEER_LEFT,
    SHUNT_PEER_LOST,
    SHUNT_NO_ROUTE,
    SHUNT_REFUSED,
    SHUNT_CLOSED,
    SHUNT_LIMIT_REACHED,
    SHUNT_INVALID_OPTION,
    SHUNT_INVALID_ARGUMENT,
    SHUNT_JOIN_FAILED,
    SHUNT_SYSTEM
};

typedef struct shunt_error {
    int code;
    char text[1020]; /* The cause and the remedy. A longer text is cut, and ends in "...". */
} shunt_error;

/* Static texts, such as "peer_lost" and "0.1.0". */
const char* shunt_code_name(int code);
const char* shunt_version(void);

/* Options */

typedef struct shunt_options shunt_options;

/* NULL when memory is short. */
shunt_options* shunt_options_new(void);
void shunt_options_free(shunt_options* options);
/* Takes a flag's name and value, such as "peer-timeout" and "5s", or "mca" and "btl tcp,self". Also
 * takes "listen", "key", and "thread-safe" with "true" or "false". */
int shunt_options_set(shunt_options* options, const char* name, const char* value,
                      shunt_error* error);

/* Endpoints and peers */

typedef struct shunt_endpoint shunt_endpoint;

/* Far from every peer's number, so that `rank - 1` is never one of them. */
enum { SHUNT_ANY_PEER = INT32_MIN, SHUNT_NO_PEER = INT32_MIN + 1 };
enum { SHUNT_ADDRESS_TEXT_SIZE = 96, SHUNT_ADDRESS_PACKED_SIZE = 64 };

/* On failure `*endpoint` is NULL. */
int shunt_join(const shunt_options* options, shunt_endpoint** endpoint, shunt_error* error);
int shunt_open(const shunt_options* options, shunt_endpoint** endpoint, shunt_error* error);
/* Waits until the peers have what was sent, fails the other requests, and runs their callbacks. */
int shunt_close(shunt_endpoint* endpoint, shunt_error* error);
/* Closes the endpoint if need be, but runs no callback. Not from inside a callback. */
void shunt_endpoint_free(shunt_endpoint* endpoint);

/* -1 for NULL. */
int shunt_rank(const shunt_endpoint* endpoint);
int shunt_size(const shunt_endpoint* endpoint);
int64_t shunt_now_ns(const shunt_endpoint* endpoint);

/* An address holds a secret. The buffer needs SHUNT_ADDRESS_TEXT_SIZE or _PACKED_SIZE bytes. */
int shunt_address(shunt_endpoint* endpoint, char* text, size_t capacity, shunt_error* error);
int shunt_address_packed(shunt_endpoint* endpoint, void* packed, size_t capacity,
                         shunt_error* error);
int shunt_connect(shunt_endpoint* endpoint, const char* text, int* peer, shunt_error* error);
int shunt_connect_packed(shunt_endpoint* endpoint, const void* packed, size_t size, int* peer,
                         shunt_error* error);
int shunt_disconnect(shunt_endpoint* endpoint, int peer, shunt_error* error);

/* Requests. A call that starts one fails only for a bad argument or a lack of memory, and then sets
 * `*request` to NULL. Every other failure ends the request. A NULL request counts as done. */

typedef struct shunt_request shunt_request;

typedef struct shunt_status {
    int code;
    int peer; /* The other end, or -1 when there is none. */
    uint64_t tag;
    size_t size;    /* Of the whole message, even when it did not fit the buffer. */
    uint64_t data;  /* The sender's `data`. */
    uint32_t claim; /* From a probe with SHUNT_PROBE_CLAIM, for shunt_recv_claimed. */
} shunt_status;

/* Each of these returns the code of the request that ended, frees it, and sets its handle to NULL.
 * `status` and `statuses` may be NULL. */
int shunt_wait(shunt_request** request, shunt_status* status, shunt_error* error);
/* Makes progress once unless the request is done. Returns SHUNT_PENDING while it goes on. */
int shunt_test(shunt_request** request, shunt_status* status, shunt_error* error);
/* Waits for all, and returns the first failure in the list. */
int shunt_wait_all(shunt_request** requests, size_t count, shunt_status* statuses,
                   shunt_error* error);
/* For requests of one endpoint. `*index` is `count` when all are NULL. */
int shunt_wait_any(shunt_request** requests, size_t count, size_t* index, shunt_status* status,
                   shunt_error* error);

/* Asks the request to end early. shunt_wait tells whether it did. */
int shunt_cancel(shunt_request* request, shunt_error* error);
/* Cancels an unfinished request, and returns when its buffer is free. */
void shunt_request_free(shunt_request** request);

/* `error` is NULL after a success. Neither pointer lasts beyond the call. */
typedef void (*shunt_callback)(void* context, const shunt_status* status, const shunt_error* error);
/* These let the operation go on without its handle, which becomes NULL. The callback runs inside a
 * later shunt_progress, test, wait or close. The failure of a detached request is logged. */
int shunt_then(shunt_request** request, shunt_callback callback, void* context, shunt_error* error);
int shunt_detach(shunt_request** request, shunt_error* error);

/* Messages. A buffer belongs to shunt until its request has ended. */

typedef struct shunt_send_options {
    uint16_t channel;
    bool synchronous; /* The send is done only after a receive has matched it. */
    uint64_t data;    /* Travels beside the payload. */
    int64_t timeout_ns;
} shunt_send_options;

typedef struct shunt_recv_options {
    uint16_t channel;
    bool exact;      /* A message shorter than the buffer fails as SHUNT_TOO_SHORT. */
    uint64_t ignore; /* Tag bits that need not match. */
    int64_t timeout_ns;
} shunt_recv_options;

enum { SHUNT_PROBE_PEEK, SHUNT_PROBE_CLAIM, SHUNT_PROBE_DISCARD };

typedef struct shunt_probe_options {
    uint16_t channel;
    int mode;
    uint64_t ignore;
    int64_t timeout_ns;
} shunt_probe_options;

typedef struct shunt_piece {
    void* buffer;
    size_t size;
} shunt_piece;

int shunt_send(shunt_endpoint* endpoint, int to, uint64_t tag, const void* buffer, size_t size,
               const shunt_send_options* options, shunt_request** request, shunt_error* error);
int shunt_recv(shunt_endpoint* endpoint, int from, uint64_t tag, void* buffer, size_t size,
               const shunt_recv_options* options, shunt_request** request, shunt_error* error);
/* Gather and scatter one message. The list is copied; the pieces are not. */
int shunt_send_pieces(shunt_endpoint* endpoint, int to, uint64_t tag, const shunt_piece* pieces,
                      size_t count, const shunt_send_options* options, shunt_request** request,
                      shunt_error* error);
int shunt_recv_pieces(shunt_endpoint* endpoint, int from, uint64_t tag, const shunt_piece* pieces,
                      size_t count, const shunt_recv_options* options, shunt_request** request,
                      shunt_error* error);
int shunt_probe(shunt_endpoint* endpoint, int from, uint64_t tag,
                const shunt_probe_options* options, shunt_request** request, shunt_error* error);
/* Makes progress once. Returns SHUNT_PENDING if no message matches yet. */
int shunt_try_probe(shunt_endpoint* endpoint, int from, uint64_t tag,
                    const shunt_probe_options* options, shunt_status* status, shunt_error* error);
int shunt_recv_claimed(shunt_endpoint* endpoint, uint32_t claim, void* buffer, size_t size,
                       const shunt_recv_options* options, shunt_request** request,
                       shunt_error* error);
int shunt_flush(shunt_endpoint* endpoint, shunt_error* error);

/* Memory that RDMA devices know ahead of time, so that a large send from it need not register it.
 * It must stay mapped until the registration is freed. */

typedef struct shunt_registration shunt_registration;

int shunt_register_memory(shunt_endpoint* endpoint, const void* buffer, size_t size,
                          shunt_registration** registration, shunt_error* error);
void shunt_registration_free(shunt_registration* registration);

/* Collectives. Every rank starts them in the same order. */

/* Types and operations have different numbers, so swapping the two is an error. */
enum { SHUNT_INT32 = 1, SHUNT_UINT32, SHUNT_INT64, SHUNT_UINT64, SHUNT_FLOAT, SHUNT_DOUBLE };
enum { SHUNT_SUM = 101, SHUNT_PRODUCT, SHUNT_MINIMUM, SHUNT_MAXIMUM };

/* Combines `low`, from the lower ranks, with `high`. `result` is the same memory as one of them. */
typedef void (*shunt_reducer)(void* context, const void* low, const void* high, void* result,
                              size_t size);

int shunt_barrier(shunt_endpoint* endpoint, int64_t timeout_ns, shunt_request** request,
                  shunt_error* error);
int shunt_broadcast(shunt_endpoint* endpoint, int root, void* buffer, size_t size,
                    int64_t timeout_ns, shunt_request** request, shunt_error* error);
/* Combines each of `count` values over all ranks, in place. Integers wrap around. */
int shunt_allreduce(shunt_endpoint* endpoint, void* values, size_t count, int type, int operation,
                    int64_t timeout_ns, shunt_request** request, shunt_error* error);
/* The same for `size` bytes, with an associative function that does not use the endpoint. */
int shunt_allreduce_with(shunt_endpoint* endpoint, void* buffer, size_t size, shunt_reducer reducer,
                         void* context, int64_t timeout_ns, shunt_request** request,
                         shunt_error* error);

/* Running. An event loop calls shunt_progress, then shunt_prepare_wait, and if `*may_sleep`, sleeps
 * until the descriptor is readable. */

/* `moved` may be NULL. */
int shunt_progress(shunt_endpoint* endpoint, bool* moved, shunt_error* error);
int shunt_prepare_wait(shunt_endpoint* endpoint, bool* may_sleep, shunt_error* error);
int shunt_fd(shunt_endpoint* endpoint, int* fd, shunt_error* error);
int shunt_sleep_for(shunt_endpoint* endpoint, int64_t duration_ns, shunt_request** request,
                    shunt_error* error);

/* Insight. shunt/route.hpp and shunt/event.hpp describe the fields. No text is NULL. */

typedef struct shunt_rail {
    const char *transport, *port, *remote_port, *address, *remote_address, *handshake, *gid;
    int mtu;
    bool path_rate_known;
    double gbps, payload_gbps, share;
} shunt_rail;

typedef struct shunt_rejection {
    const char *transport, *port, *remote_port, *reason, *remedy, *handshake;
} shunt_rejection;

typedef struct shunt_route {
    shunt_rail control;
    const shunt_rail *rails, *standby;
    const shunt_rejection* rejected;
    size_t rail_count, standby_count, rejected_count;
} shunt_route;

/* Connects if need be, and waits until each rail has been tried. */
int shunt_route_get(shunt_endpoint* endpoint, int peer, const shunt_route** route,
                    shunt_error* error);
void shunt_route_free(const shunt_route* route);

typedef struct shunt_traffic {
    const char* name;
    uint64_t bytes;
} shunt_traffic;

typedef struct shunt_stats {
    uint64_t messages_sent, messages_received;
    const shunt_traffic *by_transport, *by_rail;
    size_t transport_count, rail_count;
    uint64_t failovers, failbacks, replayed_bytes;
    int64_t longest_failover_ns;
    uint64_t peers_lost, strangers_dropped, sends_dropped;
    size_t pending_requests;
    size_t unexpected_bytes, unexpected_peak_bytes, replay_bytes, replay_peak_bytes;
} shunt_stats;

int shunt_stats_get(shunt_endpoint* endpoint, const shunt_stats** stats, shunt_error* error);
void shunt_stats_free(const shunt_stats* stats);

enum {
    SHUNT_EVENT_PEER_JOINED,
    SHUNT_EVENT_PEER_LEFT,
    SHUNT_EVENT_PEER_LOST,
    SHUNT_EVENT_ROUTE_READY,
    SHUNT_EVENT_RAIL_FAILED,
    SHUNT_EVENT_FAILOVER,
    SHUNT_EVENT_FAILBACK
};

typedef struct shunt_event {
    int kind;
    int peer;
    int64_t time_ns, took_ns;
    const char* text;
} shunt_event;

/* The event lasts for the call. A NULL callback removes the current one. */
typedef void (*shunt_event_callback)(void* context, const shunt_event* event);
int shunt_on_event(shunt_endpoint* endpoint, shunt_event_callback callback, void* context,
                   shunt_error* error);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using) */
#endif
