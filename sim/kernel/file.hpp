#pragma once

#include <boost/intrusive/list.hpp>
#include <map>

#include "sim/kernel/fibre.hpp"

namespace shunt::sim {

class File;
class Poller;

using Files = std::vector<std::shared_ptr<File>>;

inline std::error_code failure(std::errc code) { return std::make_error_code(code); }

/// A file's entry in a poller.
struct Watch {
    using Hook = boost::intrusive::list_member_hook<AutoUnlink>;
    template <Hook Watch::*hook>
    using List = boost::intrusive::list<Watch, boost::intrusive::member_hook<Watch, Hook, hook>,
                                        boost::intrusive::constant_time_size<false>>;

    bool ready() const;

    Poller* poller = nullptr;
    File* file = nullptr;
    int fd = -1;
    std::uint64_t token = 0;
    bool wants_writable = false;
    Hook of_file{}, of_candidates{};
};

/// What a descriptor stands for. This base class is never ready, and fails every transfer.
class File {
public:
    File() = default;
    File(const File&) = delete;
    virtual ~File() = default;

    virtual bool readable() { return false; }
    virtual bool writable() { return false; }
    virtual IoResult read(Bytes /*into*/, Files& /*passed*/) { return broken(); }
    virtual IoResult write(std::span<const ConstBytes> /*pieces*/, const Files& /*passed*/) {
        return broken();
    }
    /// Whether other processes can tell that it is open.
    virtual bool is_socket() const { return false; }

    /// Its descriptor is gone.
    void close();
    /// Tells pollers and sleepers to look again.
    void changed();

    std::vector<Fibre*> sleepers;
    /// Its latest write was short, so the stream may stand in the middle of a message.
    bool cut_short = false;

protected:
    virtual void on_close() {}
    static IoResult broken() { return {0, failure(std::errc::connection_reset)}; }

private:
    friend class Poller;

    Watch::List<&Watch::of_file> watches_;
};

class Signal final : public File {
public:
    bool readable() override { return raised_; }
    void set(bool raised) {
        raised_ = raised;
        if (raised) changed();
    }

private:
    bool raised_ = false;
};

class Memory final : public File {
public:
    explicit Memory(std::size_t bytes) : pages(bytes, false) {}

    Pages pages;
};

/// Level-triggered, and fair, as epoll is.
class Poller final : public File {
public:
    bool readable() override;
    void watch(int fd, File& file, std::uint64_t token, bool writable);
    void unwatch(int fd) { entries_.erase(fd); }
    std::size_t poll(std::span<runtime::Readiness> ready);

private:
    friend class File;

    void consider(Watch& watch);

    std::map<int, Watch> entries_;
    /// Every ready entry, and some that were.
    Watch::List<&Watch::of_candidates> candidates_;
};

}  // namespace shunt::sim
