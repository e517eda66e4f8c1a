#pragma once

namespace evs {

/// With OMP_PROC_BIND or OMP_PLACES set, OpenMP binds every thread that it did not start itself to
/// its first place, and new threads and programs inherit that. This lets the calling thread run on
/// all of OpenMP's places again.
void use_all_places();

}  // namespace evs
