"""Amyloid tracers and their Centiloid equations (standard cortex over whole cerebellum)."""

import re
from dataclasses import dataclass

from petgan.core.errors import PetganError

# The usual cut-off between a negative and a positive scan.
POSITIVE_CENTILOID = 25.0


@dataclass(frozen=True)
class Tracer:
    """`aliases` are lower-case letters and digits, as they appear in headers and file names."""

    name: str
    slope: float
    intercept: float
    aliases: tuple[str, ...]

    def centiloid(self, suvr: float) -> float:
        return self.slope * suvr + self.intercept

    def suvr(self, centiloid: float) -> float:
        return (centiloid - self.intercept) / self.slope


TRACERS = {
    tracer.name: tracer
    for tracer in (
        Tracer("florbetaben", 153.4, -154.9, ("florbetaben", "fbb", "neuraceq", "av1")),
        Tracer("florbetapir", 175.18, -182.24, ("florbetapir", "fbp", "av45", "amyvid")),
        Tracer("flutemetamol", 121.42, -121.16, ("flutemetamol", "fmm", "flute", "vizamyl")),
        Tracer("nav4694", 85.36, -88.06, ("nav4694", "nav", "azd4694", "flutafuranol")),
        Tracer("pib", 100 / 1.067, -100.9 / 1.067, ("pib", "pittsburghcompoundb")),
    )
}


def find_tracer(name: str) -> Tracer:
    """The tracer that a user means by `name`, such as `[18F]AV-45`."""
    plain = re.sub(r"[^a-z0-9]", "", name.lower())
    plain = re.sub(r"^(18f|f18|11c|c11)|(18f|f18|11c|c11)$", "", plain)
    for tracer in TRACERS.values():
        if plain in tracer.aliases:
            return tracer
    raise PetganError(f"'{name}' is not a known amyloid tracer. Use one of: {', '.join(TRACERS)}.")


def amyloid_label(centiloid: float) -> str:
    return "positive" if centiloid >= POSITIVE_CENTILOID else "negative"
