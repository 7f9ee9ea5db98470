#include <fmt/core.h>

#include <boost/tokenizer.hpp>
#include <cstdio>

#include "actors/selector/option_table.hpp"
#include "actors/selector/settings.hpp"
#include "shunt/error.hpp"
#include "sim/cluster/sections.hpp"

namespace shunt::sim {

namespace {

/// Splits at spaces outside quotes, as a shell would.
void add_words(const std::string& text, std::vector<std::string>& words) {
    const boost::escaped_list_separator<char> separator("", " \t\r\n", "\"'");
    for (const std::string& word : boost::tokenizer(text, separator)) {
        if (word.empty() || word == "\\") continue;
        // A list goes on after "tcp, ".
        if (!words.empty() && words.back().ends_with(',') && !word.starts_with('-')) {
            words.back() += word;
        } else {
            words.push_back(word);
        }
    }
}

Options read_options(const Value& value) {
    std::vector<std::string> words;
    for (const Value& item : value.items()) {
        if (item.node().kind == Node::Kind::table || item.node().kind == Node::Kind::list) {
            item.fail("write flags as on the command line, as in options = \"--enable ib\"");
        }
        add_words(item.node().text, words);
    }
    try {
        Options options = actors::parse_option_flags(words);
        actors::resolve_settings(options, [](const std::string&) { return std::nullopt; });
        return options;
    } catch (const Error& error) {
        value.fail(error.what());
    }
}

Cluster read_document(std::string_view text) {
    if (text.size() > max_file_bytes) {
        throw FileError{0, fmt::format("the file is over the limit of {}; describe like hosts "
                                       "once, with count",
                                       runtime::format_size(max_file_bytes))};
    }
    const Node root = parse_document(text);
    const Table file(Value(root), "top level",
                     {"options", "network", "link", "host", "traffic", "fault"});
    Cluster cluster;
    if (const auto options = file.find("options")) cluster.options = read_options(*options);
    read_networks(file, cluster);
    read_hosts(file, cluster);
    read_traffic(file, cluster);
    read_faults(file, cluster);
    return cluster;
}

}  // namespace

Cluster parse_cluster(std::string_view text, const std::string& file_name) {
    try {
        return read_document(text);
    } catch (const FileError& error) {
        const std::string line = error.line > 0 ? fmt::format(":{}", error.line) : "";
        actors::refuse(fmt::format("{}{}: {}", file_name, line, error.what));
    }
}

Fault parse_fault(std::string_view text, const Cluster& cluster) {
    try {
        const Node root = parse_document(text);
        Cluster scratch{.networks = cluster.networks, .hosts = cluster.hosts};
        read_faults(Table(Value(root), "top level", {"fault"}), scratch);
        return scratch.faults.at(0);
    } catch (const FileError& error) {
        actors::refuse("cannot inject the fault: " + error.what);
    }
}

Cluster read_cluster(const std::string& path) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                               std::fclose);
    std::string text;
    std::array<char, 1 << 14> block{};
    while (file && text.size() <= max_file_bytes && std::feof(file.get()) == 0 &&
           std::ferror(file.get()) == 0) {
        text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    }
    if (!file || std::ferror(file.get()) != 0) {
        actors::refuse(fmt::format("{}: {}; give the path of a cluster file", path,
                                   std::generic_category().message(errno)));
    }
    return parse_cluster(text, path);
}

}  // namespace shunt::sim
