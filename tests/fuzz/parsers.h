#pragma once

// What must hold of our own parsers for any bytes: they throw InputError, or give something that
// survives being written and read again. libFuzzer and the seeded tests share it.

#include <fstream>
#include <stdexcept>

#include "evs/error.h"
#include "host/io/json.h"
#include "host/io/npy.h"
#include "host/io/safetensors.h"
#include "host/runs/config_file.h"
#include "host/runs/resolve.h"

namespace evs::fuzz {

inline void require(bool holds) {
  if (!holds) throw std::logic_error("a parser's result did not survive being stored");
}

inline void check_config(const Config& config) {
  const Config again =
      config_from_json(parse_json(dump_json(config_to_json(config)), "stored"), "stored");
  require(config.has("source") || again == config);  // a path need not be UTF-8
}

inline void parse(int parser, const std::string& bytes, const fs::path& scratch) {
  if (parser < 2) std::ofstream(scratch, std::ios::binary) << bytes;
  if (parser == 0) {
    const Array array = read_npy(scratch);
    write_npy(scratch, array);
    require(read_npy(scratch) == array);
  } else if (parser == 1) {
    for (const auto& [name, tensor] : read_safetensors(scratch).tensors) {
      require(tensor.values.size() == Array(tensor.shape).values.size());
    }
  } else if (parser == 2) {
    // The prefix keeps it from naming a file.
    check_config(resolve_config({"S_R_" + bytes}));
  } else {
    check_config(resolve_config({}, {bytes}));
  }
}

/// The first byte picks the parser. False if it refused the rest.
inline bool accepts(const std::string& input, const fs::path& scratch) try {
  parse(static_cast<unsigned char>(input[0]) % 4, input.substr(std::min<size_t>(1, input.size())),
        scratch);
  return true;
} catch (const InputError&) {
  return false;
}

/// Valid inputs, to start mutating from.
inline std::vector<std::string> examples(const fs::path& scratch) {
  write_npy(scratch, Array({2, 3, 3}));
  const std::string npy = read_file(scratch);
  write_safetensors(scratch, {{{"a", Array({2, 3})}, {"b", Array({4})}}, {{"key", "value"}}});
  return {"0" + npy, "1" + read_file(scratch), "2100_256_0.1_4.0_0.5_2.0_2.0", "3retina.noise=1e-1",
          "3grid.seed=[4]"};
}

}  // namespace evs::fuzz
