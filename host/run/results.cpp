#include "host/run/results.h"
namespace evs {
void finish_run(const RunFolder& folder, Summary& summary, Backend&, int) {
  summary.status = "finished";
  write_summary(folder, summary);
}
std::vector<std::string> result_lines(const RunFolder&, const Summary&) { return {}; }
}  // namespace evs
