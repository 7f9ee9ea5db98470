// libfabric, which only a process that needs it loads. It is never unloaded.
#include "runtime/platform/ofi.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <mutex>

#include "runtime/linux/linux_platform.hpp"
#include "runtime/linux/sysfs.hpp"
#include "shunt/error.hpp"

namespace shunt::runtime {

namespace {

constexpr const char* library_name = "libfabric.so.1";

/// A variable that a provider needs, unless the user has set it. The environment is the only way
/// to tell these libraries anything.
struct Preset {
    /// Empty for any: loading libfabric loads every provider's libraries.
    std::string_view provider;
    const char *name, *value;
};

constexpr std::array presets{
    // No signal handlers, and no pinning.
    Preset{"", "IPATH_NO_BACKTRACE", "1"}, Preset{"psm", "IPATH_NO_CPUAFFINITY", "1"},
    Preset{"psm2", "HFI_NO_CPUAFFINITY", "1"}, Preset{"psm3", "PSM3_NO_CPUAFFINITY", "1"},
    // A context of its own.
    Preset{"psm", "PSM_SHAREDCONTEXTS", "0"}, Preset{"psm2", "PSM2_SHAREDCONTEXTS", "0"},
    // No listener that admits strangers.
    Preset{"psm", "FI_PSM_NAME_SERVER", "0"}, Preset{"psm2", "FI_PSM2_NAME_SERVER", "0"},
    // ofi_rxm, which reads this when it loads, would fill 64 MiB a port with receives.
    Preset{"", "FI_OFI_RXM_MSG_RX_SIZE", "128"},
    // No cache of registrations, which hooks the allocator.
    Preset{"verbs", "FI_MR_CACHE_MAX_COUNT", "0"}, Preset{"efa", "FI_MR_CACHE_MAX_COUNT", "0"}};

/// The variables that choose an adapter and its port.
struct Chooser {
    std::string_view provider;
    const char *unit, *port;
};

constexpr std::array choosers{Chooser{"psm", "IPATH_UNIT", "IPATH_PORT"},
                              Chooser{"psm2", "HFI_UNIT", "HFI_PORT"},
                              Chooser{"opx", "FI_OPX_HFI_SELECT", nullptr}};

void choose_adapter(std::string_view provider, const Port& port) {
    // `qib1` and `hfi1_1` are unit 1.
    const std::string unit = port.verbs.substr(port.verbs.find_last_not_of("0123456789") + 1);
    for (const Chooser& chooser : choosers) {
        if (chooser.provider != provider || unit.empty()) continue;
        setenv(chooser.unit, unit.c_str(), 1);
        if (chooser.port != nullptr)
            setenv(chooser.port, std::to_string(port.verbs_port).c_str(), 1);
    }
}

class LinuxOfi final : public Ofi {
public:
    bool has_free_context(const Port& port) override {
        return first_line("/sys/class/infiniband/" + port.verbs + "/nfreectxts") != "0";
    }

    void prepare(const std::string& provider, const Port* port) override {
        const std::string_view core = std::string_view(provider).substr(0, provider.find(';'));
        for (const Preset& preset : presets) {
            if (preset.provider.empty() || preset.provider == core)
                setenv(preset.name, preset.value, 0);
        }
        if (port != nullptr) choose_adapter(core, *port);
        const std::lock_guard guard(mutex_);
        if (strerror_ == nullptr) load();
    }

    int getinfo(std::uint32_t version, const fi_info* hints, fi_info** list) override {
        return getinfo_(version, nullptr, nullptr, 0, hints, list);
    }
    void freeinfo(fi_info* list) override { freeinfo_(list); }
    int fabric(fi_fabric_attr* attributes, fid_fabric** fabric) override {
        return fabric_(attributes, fabric, nullptr);
    }
    const char* strerror(int error) override { return strerror_(error); }

private:
    void load() {
        void* handle = dlopen(library_name, RTLD_NOW | RTLD_LOCAL);
        // The versions fix the layout of `fi_info`, as linking would.
        const auto find = [&]<class Function>(Function*& call, const char* name,
                                              const char* version) {
            if (handle != nullptr)
                call = reinterpret_cast<Function*>(dlvsym(handle, name, version));
            if (call != nullptr) return;
            throw Error(Errc::system,
                        fmt::format("libfabric does not load ({}); install libfabric1, version "
                                    "1.11 or later, or put it on LD_LIBRARY_PATH",
                                    dlerror()));
        };
        find(getinfo_, "fi_getinfo", "FABRIC_1.3");
        find(freeinfo_, "fi_freeinfo", "FABRIC_1.3");
        find(fabric_, "fi_fabric", "FABRIC_1.1");
        find(strerror_, "fi_strerror", "FABRIC_1.0");
    }

    std::mutex mutex_;
    decltype(fi_getinfo)* getinfo_ = nullptr;
    decltype(fi_freeinfo)* freeinfo_ = nullptr;
    decltype(fi_fabric)* fabric_ = nullptr;
    decltype(fi_strerror)* strerror_ = nullptr;
};

}  // namespace

std::shared_ptr<Ofi> make_linux_ofi() { return std::make_shared<LinuxOfi>(); }

}  // namespace shunt::runtime
