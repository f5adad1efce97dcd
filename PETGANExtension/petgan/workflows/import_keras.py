"""Kang's two Keras generators as one model folder."""

from pathlib import Path

from petgan.core.card import WEIGHTS_FILE, ModelCard
from petgan.core.errors import PetganError
from petgan.core.result import Result
from petgan.learn.slices.keras import read_generator
from petgan.learn.weights import save_tensors


def import_keras(negative: Path, positive: Path, out: Path) -> Result:
    generators = [read_generator(path) for path in (negative, positive)]
    channels = [generator.output.out_channels for generator in generators]
    if channels[0] != channels[1]:
        raise PetganError(
            f"{negative} draws {channels[0]} channels and {positive} draws {channels[1]}. "
            "Give two generators from the same study."
        )
    card = ModelCard(
        kind="slices",
        preset="paper",
        network={"channels": channels[0], "white": 255.0},
        trained_on="unknown",
        units="grey",
        tracer="florbetaben",
        notes=["This model was imported from Keras. It draws grey levels, 0 to 255, not SUVR."],
    )
    weights = {
        f"by_class.{label}.{name}": weight
        for label, generator in enumerate(generators)
        for name, weight in generator.state_dict().items()
    }
    save_tensors(out / "model" / WEIGHTS_FILE, weights)
    card.save(out / "model")
    return Result(files={"model": out / "model"}, notes=card.caveats)
