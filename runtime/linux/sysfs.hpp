#pragma once

#include <cstdlib>
#include <fstream>
#include <string>

namespace shunt::runtime {

/// Empty, or 0, for a file that is not there.
inline std::string first_line(const std::string& path) {
    std::string line;
    std::ifstream file(path);
    std::getline(file, line);
    return line;
}

inline unsigned long number_in(const std::string& path) {
    return std::strtoul(first_line(path).c_str(), nullptr, 10);
}

}  // namespace shunt::runtime
