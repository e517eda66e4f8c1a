#pragma once

#include <string>
#include <string_view>

namespace evs {

/// Makes any bytes safe as text or as an attribute's value, in HTML and in XML.
std::string escape_markup(const std::string& text);

std::string base64(std::string_view bytes);

}  // namespace evs
