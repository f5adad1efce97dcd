"""Prepare, synthesize and evaluate amyloid PET."""

from petgan.core.errors import Cancelled, PetganError
from petgan.core.result import Result
from petgan.core.version import VERSION as __version__
from petgan.tasks import (
    Classify,
    Compare,
    Convert,
    Demo,
    Evaluate,
    FindCohort,
    ImportKeras,
    Prepare,
    Sample,
    Simulate,
    StudyAmyloid,
    StudyProgression,
    Synthesize,
    Template,
    TrainAmyloid,
    TrainMri2Pet,
    TrainProgression,
    TrainSlices,
    TuringDeal,
    TuringScore,
)

__all__ = [
    "Cancelled",
    "Classify",
    "Compare",
    "Convert",
    "Demo",
    "Evaluate",
    "FindCohort",
    "ImportKeras",
    "PetganError",
    "Prepare",
    "Result",
    "Sample",
    "Simulate",
    "StudyAmyloid",
    "StudyProgression",
    "Synthesize",
    "Template",
    "TrainAmyloid",
    "TrainMri2Pet",
    "TrainProgression",
    "TrainSlices",
    "TuringDeal",
    "TuringScore",
    "__version__",
]
