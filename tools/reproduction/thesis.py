"""What Lanning (2023) reports."""

from typing import NamedTuple

ROUND, ORIENTED, MIXED = "centre-surround", "Gabor", "mixed"

DEFAULT = "S_R_100_256_0.1_4.0_0.5_2.0_2.0"
TWO_RELUS = "R_R_100_256_0.1_0.5_4.0_2.0_2.0"
TWO_SIGMOIDS = "S_S_100_256_0.1_2.0_4.0_0.5_2.0"
COSTLY_V1 = "S_S_100_256_0.1_2.0_0.5_2.0_2.0"
NO_BOTTLENECK = "S_R_256_256_0.1_4.0_0.5_2.0_2.0"
COSTLY_RETINA = "S_R_256_256_0.1_0.5_2.0_2.0_2.0"


class Entry(NamedTuple):
    retina: str
    v1: str
    distance: float


TABLE_5_2 = {
    DEFAULT: Entry(ROUND, ORIENTED, 0.342),
    TWO_RELUS: Entry(ORIENTED, ORIENTED, 0.0936),
    TWO_SIGMOIDS: Entry(ROUND, ROUND, 0.0294),
    COSTLY_V1: Entry(ROUND, MIXED, 0.200),
    NO_BOTTLENECK: Entry(ROUND, ORIENTED, 0.376),
    COSTLY_RETINA: Entry(ORIENTED, ORIENTED, 0.0260),
}
