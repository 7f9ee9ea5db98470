#pragma once

namespace shunt::provider {

/// One descriptor that is readable when any of several is, or when it has been woken.
class WaitObject {
public:
    /// Throws `std::system_error`, as `add` does.
    WaitObject();

    int fd() const { return poller_.number; }
    void add(int fd);
    void remove(int fd);

    void wake();
    void clear();
    /// Returns false if a signal handler ran. A negative time is for ever.
    bool sleep(int milliseconds) const;

private:
    struct Descriptor {
        explicit Descriptor(int result);
        Descriptor(const Descriptor&) = delete;
        ~Descriptor();
        int number;
    };

    Descriptor poller_, signal_;
};

}  // namespace shunt::provider
