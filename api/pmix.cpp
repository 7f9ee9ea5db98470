// PMIx as a launcher. libpmix is loaded only by a process that such a launcher has started.
#include "api/pmix.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <pmix.h>

#include <future>
#include <mutex>

#include "shunt/error.hpp"

namespace shunt::detail {

namespace {

using actors::Launcher;

constexpr const char* library_name = "libpmix.so.2";
constexpr const char* other_way = "or set SHUNT_RANK, SHUNT_SIZE, SHUNT_ROOT and SHUNT_KEY";

/// The calls of libpmix, which is never unloaded.
class Library {
    static void* load() {
        void* handle = dlopen(library_name, RTLD_NOW | RTLD_LOCAL);
        if (handle != nullptr) return handle;
        throw Error(Errc::join_failed,
                    fmt::format("the launcher uses PMIx, whose library does not load ({}); install "
                                "libpmix2, put it on LD_LIBRARY_PATH, {}",
                                dlerror(), other_way));
    }

    template <class Function>
    Function* find(const char* name) const {
        if (void* symbol = dlsym(handle_, name)) return reinterpret_cast<Function*>(symbol);
        throw Error(Errc::join_failed,
                    fmt::format("{} lacks {}; use the launcher's own library, {}", library_name,
                                name, other_way));
    }

    void* handle_ = load();

public:
    template <class Function>
    using Call = Function* const;
    Call<decltype(PMIx_Init)> init = find<decltype(PMIx_Init)>("PMIx_Init");
    Call<decltype(PMIx_Finalize)> finalize = find<decltype(PMIx_Finalize)>("PMIx_Finalize");
    Call<decltype(PMIx_Put)> put = find<decltype(PMIx_Put)>("PMIx_Put");
    Call<decltype(PMIx_Commit)> commit = find<decltype(PMIx_Commit)>("PMIx_Commit");
    Call<decltype(PMIx_Fence_nb)> fence = find<decltype(PMIx_Fence_nb)>("PMIx_Fence_nb");
    Call<decltype(PMIx_Get)> get_now = find<decltype(PMIx_Get)>("PMIx_Get");
    Call<decltype(PMIx_Get_nb)> get = find<decltype(PMIx_Get_nb)>("PMIx_Get_nb");
    Call<decltype(PMIx_Error_string)> text = find<decltype(PMIx_Error_string)>("PMIx_Error_string");
};

/// The process's connection to its launcher. PMIx counts its users, and some versions cannot start
/// again once the last has gone. So this stays until the process exits, and MPI may come and go.
struct Client {
    explicit Client(runtime::Platform& platform) {
        // PMIx's thread inherits this one's mask, and so takes none of the program's signals.
        platform.start_thread("shunt-pmix", [this] { started = pmix.init(&self, nullptr, 0); });
        if (started != PMIX_SUCCESS) return;
        // A launcher takes an exit without this for a failure.
        exit_hook = platform.at_exit([this] {
            const std::lock_guard guard(mutex);
            finalized = true;
            pmix.finalize(nullptr, 0);
        });
    }

    /// Makes a call of `pmix`, unless the process's exit has ended the connection.
    template <class Function, class... Arguments>
    pmix_status_t call(Function* function, Arguments... arguments) {
        const std::lock_guard guard(mutex);
        return finalized ? PMIX_ERR_INIT : function(arguments...);
    }

    void require(pmix_status_t status, const char* what) const {
        if (status == PMIX_SUCCESS) return;
        throw Error(Errc::join_failed,
                    fmt::format("cannot {} through PMIx ({}); check that the launcher still runs "
                                "and that it started this very process, {}",
                                what, pmix.text(status), other_way));
    }

    pmix_proc_t process(pmix_rank_t rank) const {
        pmix_proc_t other = self;
        other.rank = rank;
        return other;
    }

    const Library pmix;
    pmix_proc_t self{};
    pmix_status_t started = PMIX_ERR_INIT;
    std::atomic<unsigned> joins{0};
    std::mutex mutex;
    bool finalized = false;
    std::unique_ptr<runtime::Handle> exit_hook;
};

// PMIx reads a request's arguments until it calls back, which may be after the caller has given up.

struct Fence {
    pmix_proc_t everyone{};
    pmix_info_t collect{};
    std::promise<pmix_status_t> outcome{};

    static void end(pmix_status_t status, void* erased) {
        std::unique_ptr<Fence>(static_cast<Fence*>(erased))->outcome.set_value(status);
    }
};

struct Fetch {
    const Library& pmix;
    pmix_proc_t owner;
    std::string key;
    std::function<void(Launcher::Answer)> done;

    static void end(pmix_status_t status, pmix_value_t* value, void* erased) {
        const std::unique_ptr<Fetch> fetch(static_cast<Fetch*>(erased));
        if (status == PMIX_SUCCESS && (value == nullptr || value->type != PMIX_BYTE_OBJECT))
            status = PMIX_ERR_TYPE_MISMATCH;
        if (status != PMIX_SUCCESS)
            return fetch->done({.failure = fmt::format("PMIx: {}", fetch->pmix.text(status))});
        const auto bytes = std::as_bytes(std::span(value->data.bo.bytes, value->data.bo.size));
        fetch->done({.value = {bytes.begin(), bytes.end()}});
    }
};

class Pmix final : public Launcher {
public:
    explicit Pmix(Client& client) : client_(client), pmix_(client.pmix) {
        client.require(client.started, "reach the launcher");
        const std::uint32_t size = number(PMIX_JOB_SIZE);
        place_ = {static_cast<Peer>(client.self.rank), static_cast<int>(size),
                  number(PMIX_LOCAL_SIZE) != size, static_cast<int>(number(PMIX_LOCAL_SIZE))};
    }

    Place place() const override { return place_; }

    void publish(const std::string& name, ConstBytes bytes) override {
        pmix_value_t value{.type = PMIX_BYTE_OBJECT, .data{}};
        value.data.bo = {const_cast<char*>(reinterpret_cast<const char*>(bytes.data())),
                         bytes.size()};
        client_.require(client_.call(pmix_.put, PMIX_GLOBAL, (prefix_ + name).c_str(), &value),
                        "publish a value");
        client_.require(client_.call(pmix_.commit), "publish a value");
    }

    /// The values go to each host's daemon, where they stay until a rank asks. A daemon that had to
    /// fetch them itself could keep an old copy, without what MPI or shunt published later.
    bool meet(Duration patience) override {
        auto* fence = new Fence{client_.process(PMIX_RANK_WILDCARD)};
        std::ranges::copy(PMIX_COLLECT_DATA, std::begin(fence->collect.key));
        fence->collect.value = {.type = PMIX_BOOL, .data{.flag = true}};
        std::future<pmix_status_t> outcome = fence->outcome.get_future();
        const pmix_status_t status = client_.call(pmix_.fence, &fence->everyone, 1U,
                                                  &fence->collect, 1U, &Fence::end, fence);
        if (status != PMIX_SUCCESS)
            Fence::end(status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status, fence);
        if (outcome.wait_for(patience) != std::future_status::ready) return false;
        client_.require(outcome.get(), "wait for the other ranks");
        return true;
    }

    void fetch(Peer rank, const std::string& name, std::function<void(Answer)> done) override {
        auto* fetch = new Fetch{pmix_, client_.process(static_cast<pmix_rank_t>(rank)),
                                prefix_ + name, std::move(done)};
        const pmix_status_t status = client_.call(pmix_.get, &fetch->owner, fetch->key.c_str(),
                                                  nullptr, 0U, &Fetch::end, fetch);
        if (status != PMIX_SUCCESS) Fetch::end(status, nullptr, fetch);
    }

private:
    std::uint32_t number(const char* key) const {
        const pmix_proc_t job = client_.process(PMIX_RANK_WILDCARD);
        pmix_value_t* value = nullptr;
        client_.require(client_.call(pmix_.get_now, &job, key, nullptr, 0U, &value),
                        "learn the job's size");
        const std::unique_ptr<pmix_value_t, void (*)(void*)> owner(value, std::free);
        client_.require(value->type == PMIX_UINT32 ? PMIX_SUCCESS : PMIX_ERR_TYPE_MISMATCH,
                        "learn the job's size");
        return value->data.uint32;
    }

    Client& client_;
    const Library& pmix_;
    /// Each `join()` of a process makes a job of its own, with names of its own.
    const std::string prefix_ = fmt::format("shunt.{}.", client_.joins++);
    Place place_;
};

}  // namespace

std::shared_ptr<Launcher> pmix_launcher(runtime::Platform& platform) {
    static auto* const client = new Client(platform);  // Static endpoints may outlive a destructor.
    return std::make_shared<Pmix>(*client);
}

}  // namespace shunt::detail
