#include "actors/handshake/authentication.hpp"

#include <fmt/core.h>
#include <sodium.h>

namespace shunt::actors {

using runtime::Blob;
using runtime::decode;
using runtime::encode;

namespace {

/// "shnt". It and the version stay first in every later version.
constexpr std::uint32_t magic = 0x746e6873;

struct Greeting {
    std::uint32_t magic = 0;
    std::uint16_t version = 0;
    Locator locator = 0;
    Nonce nonce{};
    static auto fields(auto& self) {
        return std::tie(self.magic, self.version, self.locator, self.nonce);
    }
};

struct Hello {
    Nonce nonce{};
    Introduction introduction{};
    Mac mac{};
    static auto fields(auto& self) { return std::tie(self.nonce, self.introduction, self.mac); }
};

struct Answer {
    Admission admission{};
    Mac mac{};
    static auto fields(auto& self) { return std::tie(self.admission, self.mac); }
};

template <class... Parts>
Mac sign(const Secret& secret, const std::string& step, const Parts&... parts) {
    const Blob input = encode(step, parts...);
    Mac mac;
    crypto_generichash(reinterpret_cast<unsigned char*>(mac.data()), mac.size(),
                       reinterpret_cast<const unsigned char*>(input.data()), input.size(),
                       reinterpret_cast<const unsigned char*>(secret.data()), secret.size());
    return mac;
}

bool same(const Mac& a, const Mac& b) { return sodium_memcmp(a.data(), b.data(), a.size()) == 0; }

}  // namespace

std::variant<Blob, Dialling::Objection> Dialling::on_greeting(const Blob& greeting) {
    runtime::Decoder decoder(greeting);
    if (decoder.next<std::uint32_t>() != magic)
        return Objection{Objection::someone_else, "what listens there is not shunt"};
    if (const auto version = decoder.next<std::uint16_t>(); version != runtime::wire_version) {
        return Objection{Objection::incompatible,
                         fmt::format("it speaks wire version {} and this endpoint {}; run the same "
                                     "release of shunt on both",
                                     version, runtime::wire_version)};
    }
    const std::optional<Greeting> parsed = decode<Greeting>(greeting);
    if (!parsed || (target_ != 0 && parsed->locator != target_)) {
        return Objection{Objection::someone_else, "another endpoint listens there"};
    }
    target_ = parsed->locator;
    hello_mac_ = sign(secret_, "hello", greeting, nonce_, introduction_);
    return encode(Hello{nonce_, introduction_, hello_mac_});
}

std::variant<Admission, Dialling::Objection> Dialling::on_answer(const Blob& answer) const {
    const std::optional<Answer> parsed = decode<Answer>(answer);
    if (parsed && same(parsed->mac, sign(secret_, "answer", hello_mac_, parsed->admission)))
        return parsed->admission;
    return Objection{
        Objection::unproven,
        "it holds another key; give every rank the same SHUNT_KEY, or use its current address"};
}

Accepting::Accepting(Locator self, const Nonce& nonce)
    : greeting_(encode(Greeting{magic, runtime::wire_version, self, nonce})) {}

const Introduction* Accepting::on_hello(const Blob& hello) {
    std::optional<Hello> parsed = decode<Hello>(hello);
    if (!parsed) return nullptr;
    dialler_nonce_ = parsed->nonce;
    introduction_ = std::move(parsed->introduction);
    hello_mac_ = parsed->mac;
    return &introduction_;
}

bool Accepting::proves(const Secret& secret) {
    secret_ = secret;
    return same(hello_mac_, sign(secret, "hello", greeting_, dialler_nonce_, introduction_));
}

Blob Accepting::answer(const Admission& admission) const {
    return encode(Answer{admission, sign(secret_, "answer", hello_mac_, admission)});
}

Blob Accepting::rebuff() { return encode(Answer{}); }

RailKeys rail_keys(const Secret& secret, const Nonce& nonce) {
    return runtime::Decoder(sign(secret, "rail", nonce)).next<RailKeys>();
}

Seal rail_seal(const Secret& secret, const Nonce& nonce, ConstBytes message, bool of_dialler) {
    return runtime::Decoder(
               sign(secret, "seal", nonce, of_dialler, Blob(message.begin(), message.end())))
        .next<Seal>();
}

bool is_seal(ConstBytes bytes, const Seal& seal) {
    return bytes.size() == seal.size() &&
           sodium_memcmp(bytes.data(), seal.data(), seal.size()) == 0;
}

std::uint64_t handshake_number(const Blob& greeting) {
    return runtime::Decoder(decode<Greeting>(greeting).value_or(Greeting{}).nonce)
        .next<std::uint64_t>();
}

}  // namespace shunt::actors
