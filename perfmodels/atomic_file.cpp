#include "perfmodels/atomic_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "inlay/types.hpp"

namespace inlay {

namespace {

namespace fs = std::filesystem;

std::error_code write(const fs::path& path, const WriteContents& contents) {
    std::ofstream out(path, std::ios::binary | std::ios::app);
    contents(out);
    out.close();
    return {out ? 0 : errno, std::generic_category()};
}

}  // namespace

bool is_stream(const fs::path& path) {
    std::error_code absent;
    return fs::is_other(path, absent) || path == "/dev/stdout" || path == "/dev/stderr";
}

// Not the process id: nodes that share a file system repeat those.
fs::path draft_name(const fs::path& path) {
    return fmt::format("{}.draft-{:08x}", path.string(), std::random_device{}());
}

void replace_file(const fs::path& path, std::string_view text) {
    replace_file(path, [&](std::ostream& out) { out << text; });
}

void replace_file(const fs::path& path, const WriteContents& contents) {
    std::error_code error;
    if (is_stream(path)) {
        error = write(path, contents);
    } else if (const fs::path target = fs::weakly_canonical(path, error); !error) {
        const fs::path draft = draft_name(target);
        error = write(draft, contents);
        if (!error) fs::rename(draft, target, error);
        std::error_code already_gone;
        fs::remove(draft, already_gone);
    }
    if (error) {
        throw Error(Fault::io, fmt::format("cannot write {}: {}", path.string(), error.message()));
    }
}

void require_writable(const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
    std::error_code absent;
    for (const std::string& path : outputs) {
        if (path.empty()) continue;
        const fs::path whole = fs::absolute(path, absent).lexically_normal();
        if (fs::is_directory(path, absent))
            throw Error(Fault::io, fmt::format("cannot write {}: it is a directory", path));
        const fs::path directory = fs::absolute(path, absent).parent_path();
        if (access(fs::exists(path, absent) ? path.c_str() : directory.c_str(), W_OK) != 0)
            throw Error(Fault::io, fmt::format("cannot write {}: {}", path, std::strerror(errno)));
        for (const std::string& other : inputs) {
            if (fs::equivalent(path, other, absent) ||
                whole == fs::absolute(other, absent).lexically_normal())
                throw Error(
                    Fault::invalid_argument,
                    fmt::format("writing {} would overwrite {}, which this command also uses", path,
                                other));
        }
        inputs.push_back(path);
    }
}

}  // namespace inlay
