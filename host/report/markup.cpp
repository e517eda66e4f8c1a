#include "host/report/markup.h"

#include <fmt/format.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "host/io/json.h"

namespace evs {

std::string escape_markup(const std::string& text) {
  std::string escaped;
  // The round trip replaces what is not UTF-8, which would stop an XML parser.
  for (const char c : Json::parse(dump_json(text)).get<std::string>()) {
    if (std::string_view("&<>\"'").contains(c)) {
      escaped += fmt::format("&#{};", int{c});
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

std::string base64(std::string_view bytes) {
  namespace it = boost::archive::iterators;
  using Base64 = it::base64_from_binary<it::transform_width<std::string_view::iterator, 6, 8>>;
  std::string text(Base64(bytes.begin()), Base64(bytes.end()));
  return text.append((3 - bytes.size() % 3) % 3, '=');
}

}  // namespace evs
