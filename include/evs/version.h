#pragma once

namespace evs {

/// CMakeLists.txt reads the project's version from this line.
constexpr const char* kVersion = "0.1.0";

}  // namespace evs
