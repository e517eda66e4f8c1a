#include "host/data/source.h"

#include "host/data/ready_patches.h"

namespace evs {

DataSource::DataSource(const std::vector<std::string>& paths, Defaults defaults)
    : given_(paths), as_formerly_(defaults == Defaults::kFormer) {
  for (const fs::path path : paths) {
    if (!fs::is_directory(path)) open_for_reading(path);
    absolute_.push_back(fs::absolute(path).string());
  }
}

const Contents& DataSource::contents(const Config& config) const {
  const Reading reading(config, as_formerly_);
  const std::scoped_lock lock(known_->mutex);
  for (const auto& [way, contents] : known_->ways) {
    if (way == reading) return contents;
  }
  return known_->ways.emplace_back(reading, read_contents(given_, reading)).second;
}

void adapt_to_source(Config& config, const DataSource& source) {
  // The record of a run on ready patches has no preparation, and images need the model's own.
  for (const auto& [key, none] : no_preparation()) {
    const bool lost =
        config.text("data.source") == "patches" && config.origin(key) == Origin::kRecord;
    if (lost && kind_for(config, source) != "patches") config.set(key, config.setting(key).initial);
  }
  config.set("data.source", kind_for(config, source));
  config.set("data.channels", 0.0);
  if (config.text("data.source") == "patches") return adapt_to_patches(config, source);
  if (config.text("data.whiten_patches") == "auto")
    config.set_origin("data.whiten_patches", Origin::kDefault);
  config.set("data.whiten_patches", std::string("no"));
  config.set("data.whitening_gain", 1.0);
  config.set("data.all_rows", true);
}

}  // namespace evs
