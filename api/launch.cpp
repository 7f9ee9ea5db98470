#include "api/launch.hpp"

#include <fmt/core.h>

#include <sstream>

#include "actors/job/join_launcher.hpp"
#include "api/core.hpp"
#include "api/pmix.hpp"

namespace shunt {

namespace {

constexpr int rank_limit = 1 << 18;

actors::Charter basic_charter(runtime::Platform& platform, const Options& options, bool in_job) {
    // Only a job has a rank 0 to say, once, that Open MPI's variables do not steer shunt.
    const auto variable = [&](const std::string& name) {
        return in_job || !name.starts_with("OMPI_MCA_") ? platform.variable(name) : std::nullopt;
    };
    actors::Charter charter{.settings = actors::resolve_settings(options, variable),
                            .in_job = in_job,
                            .key = options.key,
                            .transports = options.transports};
    if (options.listen) charter.listen = actors::ListenAt::parse(*options.listen, ".listen");
    if (charter.listen && !charter.listen->unix_name.empty())
        throw Error(Errc::invalid_option, ".listen takes HOST:PORT or :PORT");
    if (options.key && options.key->empty())
        throw Error(Errc::invalid_option,
                    ".key is empty; give a long random text, or leave it unset");
    return charter;
}

int number_in(const std::string& name, const std::string& text, int least, int most) {
    std::istringstream stream(text);
    int value = 0;
    if (!(stream >> value) || !(stream >> std::ws).eof() || value < least || value > most) {
        throw Error(Errc::invalid_option,
                    fmt::format("{} is \"{}\"; it must be a whole number from {} to {}", name, text,
                                least, most));
    }
    return value;
}

void read_job(runtime::Platform& platform, actors::Charter& charter) {
    const auto required = [&](const std::string& name) {
        std::optional<std::string> value = platform.variable(name);
        if (!value || value->empty()) {
            throw Error(Errc::invalid_option,
                        name +
                            " is not set; a job needs SHUNT_RANK, SHUNT_SIZE, "
                            "SHUNT_ROOT and SHUNT_KEY, or start it with `shunt run`");
        }
        return *value;
    };
    charter.job_size = number_in("SHUNT_SIZE", required("SHUNT_SIZE"), 1, rank_limit);
    charter.rank = number_in("SHUNT_RANK", required("SHUNT_RANK"), 0, charter.job_size - 1);
    if (charter.job_size == 1) return;
    charter.root = actors::ListenAt::parse(required("SHUNT_ROOT"), "SHUNT_ROOT");
    if (charter.root->unix_name.empty() &&
        (charter.root->host.empty() || charter.root->tcp_port == 0)) {
        throw Error(Errc::invalid_option,
                    "SHUNT_ROOT must name rank 0's host and a port above 0, such as node0:7000");
    }
    charter.job_secret = actors::derive_secret("job", required("SHUNT_KEY"));
}

/// Launchers that start several processes without PMIx would otherwise give jobs of one in silence.
void notice_other_launchers(runtime::Platform& platform, actors::Charter& charter) {
    for (const auto& [size, rank] :
         {std::pair("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"), std::pair("PMI_SIZE", "PMI_RANK")}) {
        if (platform.variable(size).value_or("1") == "1" || platform.variable(rank) != "0")
            continue;
        return charter.settings.notices.push_back(fmt::format(
            "{} is {}, but the launcher offers no PMIx, so each process is a job of one; use srun "
            "--mpi=pmix or Open MPI's mpirun, or set SHUNT_RANK, SHUNT_SIZE, SHUNT_ROOT and "
            "SHUNT_KEY",
            size, *platform.variable(size)));
    }
}

}  // namespace

Endpoint detail::join_on(std::shared_ptr<runtime::Platform> platform, const Options& options,
                         std::shared_ptr<actors::Launcher> launcher) {
    actors::Charter charter = basic_charter(*platform, options, true);
    if (platform->variable("SHUNT_RANK") || platform->variable("SHUNT_SIZE")) {
        read_job(*platform, charter);
    } else if (launcher || platform->variable("PMIX_NAMESPACE")) {
        if (!launcher) launcher = pmix_launcher(*platform);
        if (const int size = launcher->place().job_size; size > rank_limit) {
            throw Error(Errc::limit_reached,
                        fmt::format("the launcher started {} ranks; a job can have at most {}",
                                    size, rank_limit));
        }
        actors::enter_job(charter, std::move(launcher), *platform,
                          platform->variable("SHUNT_KEY").value_or(""));
    } else {
        notice_other_launchers(*platform, charter);
    }
    return Endpoint(new Core(std::move(platform), std::move(charter), options.thread_safe));
}

Endpoint detail::open_on(std::shared_ptr<runtime::Platform> platform, const Options& options) {
    actors::Charter charter = basic_charter(*platform, options, false);
    return Endpoint(new Core(std::move(platform), std::move(charter), options.thread_safe));
}

Endpoint join(const Options& options) {
    return detail::join_on(runtime::linux_platform(), options);
}

Endpoint open(const Options& options) {
    return detail::open_on(runtime::linux_platform(), options);
}

}  // namespace shunt
