#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "shunt/basics.hpp"

/// The encoding of control messages. Numbers are little-endian at their own width; strings and
/// vectors have a 32-bit count; optionals and variants have a leading byte. A struct lists its
/// members in `static auto fields(auto& self) { return std::tie(...); }`.
namespace shunt::runtime {

static_assert(std::endian::native == std::endian::little, "the wire formats are little-endian");

using Blob = std::vector<std::byte>;

template <class T>
concept Number = (std::is_arithmetic_v<T> || std::is_enum_v<T>)&&!std::is_same_v<T, bool>;

class Encoder {
public:
    template <Number T>
    void put(const T& value) {
        append(&value, sizeof value);
    }
    void put(bool value) { put(static_cast<std::uint8_t>(value)); }
    void put(Duration value) { put(value.count()); }
    void put(const std::string& text) { put_items(text); }
    template <class T>
    void put(const std::vector<T>& items) {
        put_items(items);
    }
    template <Number T, std::size_t N>
    void put(const std::array<T, N>& items) {
        append(items.data(), sizeof items);
    }
    template <class T>
    void put(const std::optional<T>& value) {
        put(value.has_value());
        if (value) put(*value);
    }
    template <class... Ts>
    void put(const std::variant<Ts...>& value) {
        put(static_cast<std::uint8_t>(value.index()));
        std::visit([this](const auto& held) { this->put(held); }, value);
    }
    template <class T>
    requires requires(const T& value) { T::fields(value); }
    void put(const T& value) {
        std::apply([&](const auto&... field) { (this->put(field), ...); }, T::fields(value));
    }

    Blob take() { return std::move(bytes_); }

private:
    template <class Items>
    void put_items(const Items& items) {
        put(static_cast<std::uint32_t>(items.size()));
        if constexpr (Number<typename Items::value_type>) {
            append(items.data(), items.size() * sizeof(items[0]));
        } else {
            for (const auto& item : items) put(item);
        }
    }
    void append(const void* data, std::size_t size);

    Blob bytes_;
};

/// Never reads past its input, and allocates no more items than the input has bytes.
class Decoder {
public:
    explicit Decoder(ConstBytes bytes) : rest_(bytes) {}

    template <Number T>
    void get(T& value) {
        extract(&value, sizeof value);
    }
    void get(bool& value) { value = next<std::uint8_t>() != 0; }
    void get(Duration& value) { value = Duration(next<Duration::rep>()); }
    void get(std::string& text) { get_items(text); }
    template <class T>
    void get(std::vector<T>& items) {
        get_items(items);
    }
    template <Number T, std::size_t N>
    void get(std::array<T, N>& items) {
        extract(items.data(), sizeof items);
    }
    template <class T>
    void get(std::optional<T>& value) {
        value.reset();
        if (next<bool>()) value = next<T>();
    }
    template <class... Ts>
    void get(std::variant<Ts...>& value) {
        const std::size_t wanted = next<std::uint8_t>();
        std::size_t index = 0;
        good_ &= ((index++ == wanted && (value = next<Ts>(), true)) || ...);
    }
    template <class T>
    requires requires(T& value) { T::fields(value); }
    void get(T& value) {
        std::apply([&](auto&... field) { (this->get(field), ...); }, T::fields(value));
    }

    template <class T>
    T next() {
        T value{};
        get(value);
        return value;
    }

    bool good() const { return good_; }
    ConstBytes rest() const { return rest_; }

private:
    template <class Items>
    void get_items(Items& items) {
        using Item = typename Items::value_type;
        const std::size_t count = next<std::uint32_t>();
        items.clear();
        good_ &= count <= rest_.size();
        if constexpr (Number<Item>) {
            items.resize(good_ ? count : 0);
            extract(items.data(), items.size() * sizeof(Item));
        } else {
            while (good_ && items.size() < count) items.push_back(next<Item>());
        }
    }
    void extract(void* data, std::size_t size);

    ConstBytes rest_;
    bool good_ = true;
};

template <class... Ts>
Blob encode(const Ts&... values) {
    Encoder encoder;
    (encoder.put(values), ...);
    return encoder.take();
}

/// Nothing unless the bytes are exactly one `T`.
template <class T>
std::optional<T> decode(ConstBytes bytes) {
    Decoder decoder(bytes);
    T value = decoder.next<T>();
    if (!decoder.good() || !decoder.rest().empty()) return std::nullopt;
    return value;
}

}  // namespace shunt::runtime
