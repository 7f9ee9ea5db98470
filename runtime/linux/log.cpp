#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "runtime/linux/linux_platform.hpp"

namespace shunt::runtime {

void LinuxPlatform::log(LogLevel level, const std::string& line) {
    constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                spdlog::level::err, spdlog::level::off};
    // A logger outside spdlog's registry leaves the program's own logging alone. Lines are rare.
    spdlog::logger logger("shunt", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger.set_pattern("%n %H:%M:%S.%e %l: %v");
    logger.set_level(spdlog::level::debug);
    logger.log(levels.at(static_cast<std::size_t>(level)), spdlog::string_view_t(line));
}

}  // namespace shunt::runtime
