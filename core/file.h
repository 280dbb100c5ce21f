// Reading and writing whole files. Each function throws an input error that names the file and the
// cause.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace taper {

/// Of Python source, IR text or profiles.
inline constexpr std::size_t max_text_size = std::size_t{64} << 20;

void check_text_size(std::size_t size, std::string_view name);

/// These stop reading once the text is past its limit.
std::string read_file(const std::filesystem::path& path);
std::string read_standard_input();

/// Has no limit.
std::string read_binary_file(const std::filesystem::path& path);

/// Writes the file whole or not at all. One that is there keeps its permissions, and a link to it
/// stays a link.
void write_file(const std::filesystem::path& path, std::string_view contents);
void write_pieces(const std::filesystem::path& path, std::span<const std::string_view> contents);

}  // namespace taper
