#include "sim/kernel/file.hpp"

namespace shunt::sim {

bool Watch::ready() const { return file->readable() || (wants_writable && file->writable()); }

void File::close() {
    while (!watches_.empty()) watches_.front().poller->unwatch(watches_.front().fd);
    on_close();
}

void File::changed() {
    for (Watch& watch : watches_) watch.poller->consider(watch);
    if (sleepers.empty() || !readable()) return;
    for (Fibre* sleeper : sleepers) sleeper->wake();
}

void Poller::consider(Watch& watch) {
    if (!watch.ready()) return;
    if (!watch.of_candidates.is_linked()) candidates_.push_back(watch);
    changed();
}

bool Poller::readable() {
    while (!candidates_.empty() && !candidates_.front().ready()) candidates_.pop_front();
    return !candidates_.empty();
}

void Poller::watch(int fd, File& file, std::uint64_t token, bool writable) {
    Watch& watch = entries_.try_emplace(fd, Watch{this, &file, fd}).first->second;
    if (!watch.of_file.is_linked()) file.watches_.push_back(watch);
    watch.token = token;
    watch.wants_writable = writable;
    consider(watch);
}

std::size_t Poller::poll(std::span<runtime::Readiness> ready) {
    decltype(candidates_) reported;
    std::size_t count = 0;
    for (; count < ready.size() && readable(); ++count) {
        Watch& watch = candidates_.front();
        candidates_.pop_front();
        reported.push_back(watch);
        ready[count] = {watch.token, watch.file->readable(),
                        watch.wants_writable && watch.file->writable()};
    }
    candidates_.splice(candidates_.end(), reported);
    return count;
}

}  // namespace shunt::sim
