#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string_view>
#include <vector>

namespace inlay {

/// A device or a pipe, which can be written to but not replaced.
bool is_stream(const std::filesystem::path& path);

/// A name beside `path` that no rival writer will choose.
std::filesystem::path draft_name(const std::filesystem::path& path);

/// Replaces a file by renaming a finished copy over it, so that readers, rival writers and a kill
/// at any moment all leave it whole. Throws an Error that names the file.
void replace_file(const std::filesystem::path& path, std::string_view text);
using WriteContents = std::function<void(std::ostream&)>;
void replace_file(const std::filesystem::path& path, const WriteContents& contents);

/// Throws now if writing one of the files would fail later, or would overwrite another of them or
/// an input. It leaves them as they are, and skips empty names.
void require_writable(const std::vector<std::string>& outputs,
                      std::vector<std::string> inputs = {});

}  // namespace inlay
