#include "cli/run/output.hpp"

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace shunt::cli {
namespace {

std::error_code write_all(int fd, std::string_view text) {
    while (!text.empty()) {
        const ssize_t written = ::write(fd, text.data(), text.size());
        if (written >= 0) {
            text.remove_prefix(written);
        } else if (errno == EAGAIN) {
            pollfd writable{fd, POLLOUT, 0};
            ::poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return {errno, std::generic_category()};
        }
    }
    return {};
}

bool same_file(int one, int other) {
    struct stat first {};
    struct stat second {};
    return ::fstat(one, &first) == 0 && ::fstat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

class Forwarder {
public:
    explicit Forwarder(std::vector<OutputSource> sources)
        : sources_(std::move(sources)), held_(sources_.size()) {}

    std::error_code run() {
        std::vector<pollfd> polled(sources_.size());
        while (std::ranges::any_of(sources_, [](auto& source) { return bool(source.pipe); })) {
            for (std::size_t at = 0; at < sources_.size(); ++at)
                polled[at] = {sources_[at].pipe.get(), POLLIN, 0};
            if (::poll(polled.data(), polled.size(), -1) < 0 && errno != EINTR)
                throw_errno("cannot wait for the ranks' output");
            for (std::size_t at = 0; at < sources_.size(); ++at)
                if (polled[at].revents != 0 && sources_[at].pipe) take(at);
        }
        return failure_;
    }

private:
    void take(std::size_t index) {
        OutputSource& source = sources_[index];
        const ssize_t count = ::read(source.pipe.get(), chunk_.data(), chunk_.size());
        if (count < 0 && errno == EINTR) return;
        if (count <= 0) source.pipe = {};

        const std::string_view fresh(chunk_.data(), std::max<ssize_t>(count, 0));
        std::string& held = held_[index];
        held += fresh;
        std::size_t ready = held.size();
        if (source.pipe && source.by_line) {
            if (const std::size_t end = fresh.rfind('\n'); end != std::string_view::npos) {
                ready -= fresh.size() - end - 1;
            } else if (held.size() <= max_line_bytes) {
                return;
            }
        }
        if (ready > 0) emit(source, std::string_view(held).substr(0, ready));
        held.erase(0, ready);
    }

    void emit(const OutputSource& source, std::string_view text) {
        const OutputSource*& unfinished = mid_line_[one_file_ ? 0 : source.target - 1];
        std::error_code error;
        if (unfinished != nullptr && unfinished != &source) error = write_all(source.target, "\n");
        if (!error) error = write_all(source.target, text);
        unfinished = text.back() == '\n' ? nullptr : &source;
        if (!error) return;

        if (!failure_ && error != std::errc::broken_pipe) failure_ = error;
        for (OutputSource& other : sources_)
            if (other.target == source.target) other.pipe = {};
    }

    std::vector<OutputSource> sources_;
    std::vector<std::string> held_;
    /// For each target, the source whose line it has only in part.
    std::array<const OutputSource*, 2> mid_line_{};
    bool one_file_ = same_file(STDOUT_FILENO, STDERR_FILENO);
    std::array<char, 64 * 1024> chunk_{};
    std::error_code failure_;
};

}  // namespace

std::error_code forward_output(std::vector<OutputSource> sources) {
    return Forwarder(std::move(sources)).run();
}

}  // namespace shunt::cli
