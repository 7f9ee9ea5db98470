#pragma once

#include <exception>
#include <string_view>
#include <system_error>

namespace shunt::provider {

/// The positive libfabric error number for one of shunt's errors.
int error_number(const std::error_code& code);

/// Prints the cause, for which libfabric's calls have no place, and returns its error number.
int complain(const std::exception& error) noexcept;

/// Copies what fits, with a terminator. Returns how many bytes that is.
std::size_t copy_text(std::string_view text, char* buffer, std::size_t capacity);

}  // namespace shunt::provider
