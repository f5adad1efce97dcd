"""`petgan study amyloid` and `petgan study progression`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.tasks.classifiers import AmyloidFields, ClassifierFields, ProgressionFields
from petgan.tasks.options import About
from petgan.tasks.sample import Sample
from petgan.tasks.synthesize import Synthesize
from petgan.tasks.task import Cluster
from petgan.tasks.train import TrainMri2Pet, TrainSlices

Folds = Annotated[
    int | None,
    About(
        "Folds of cross-validation; 1 tests half of the subjects. Left out, the table's test "
        "split if it has one, else the paper's design",
        minimum=1,
        maximum=100,
    ),
]


@dataclass(frozen=True, kw_only=True)
class StudyFields(ClassifierFields):
    """A study runs other tasks in its subfolders, through `train_generator` and `generate`."""

    folds: Folds = None
    seeds: Annotated[int, About("Times that each arm is trained", minimum=1, maximum=100)] = 3
    estimate_only: Annotated[
        bool, About("Check the cohort and estimate the time, then stop", adjustable=True)
    ] = False
    arms: Annotated[
        tuple[Literal["conventional", "rebalanced", "synthetic"], ...],
        About("The arms to set beside no augmentation and the SUVR threshold", advanced=True),
    ] = ("conventional", "rebalanced", "synthetic")
    generator: Annotated[
        str | None,
        About(
            "A generator that has seen no test subject; left out, each fold trains its own",
            "model",
            advanced=True,
        ),
    ] = None
    generator_steps: Annotated[
        int | None, About("Training steps of each generator", advanced=True, minimum=1)
    ] = None
    generator_width: Annotated[
        int, About("Channels in its finest layers", advanced=True, minimum=1, maximum=256)
    ] = 32
    generator_batch_size: Annotated[
        int | None,
        About("Examples in its steps", advanced=True, adjustable=True, minimum=1, maximum=4096),
    ] = None
    shuffle_labels: Annotated[
        bool, About("A control: deal the labels at random, so all should be chance", advanced=True)
    ] = False
    demographics: Annotated[
        tuple[str, ...],
        About("Columns to describe, beside age, sex, education, MMSE and so on", advanced=True),
    ] = ()
    parallel_folds: Annotated[
        int,
        About("Folds to run at once on this machine", advanced=True, adjustable=True, minimum=1),
    ] = 1
    cluster: Cluster = ""

    def _generator_fields(self) -> dict[str, Any]:
        return {
            "preset": self.preset,
            "steps": self.generator_steps,
            "width": self.generator_width,
            "batch_size": self.generator_batch_size,
            "seed": self.seed,
            "device": self.device,
        }


@dataclass(frozen=True, kw_only=True)
class StudyAmyloid(StudyFields, AmyloidFields):
    """Find out whether synthetic slices help to read amyloid status, as Kang et al. asked.

    Splits the subjects, trains the slice GAN and each arm's classifiers, tests them on real scans,
    and writes a report. Run the same command again to resume.
    """

    verb = "study amyloid"

    methods: Annotated[
        tuple[Literal["svm", "network"], ...], About("The classifiers to train", advanced=True)
    ] = ("svm", "network")

    def check(self) -> None:
        if not self.methods:
            raise PetganError("--methods is empty. Give svm, network or both.")

    def train_generator(self, cohort: Path, out: Path) -> TrainSlices:
        return TrainSlices(cohort=cohort, out=out, **self._generator_fields())

    def generate(self, model: Path, count: int, out: Path) -> Sample:
        return Sample(
            model=str(model),
            count=count,
            seed=self.seed,
            device=self.device,
            out=out,
            overwrite=True,
        )

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.studies.kang import KangExperiment
        from petgan.workflows.studies.study import run_study

        return run_study(KangExperiment(self), out, progress)


@dataclass(frozen=True, kw_only=True)
class StudyProgression(StudyFields, ProgressionFields):
    """Find out whether PET made from MRI helps to predict progression, as Yan et al. asked.

    In each fold, trains the MRI-to-PET GAN and each arm's ResNet, and tests them on real scans.
    Labelled rows with an MRI and no PET are the ones to synthesize from. Run the same command
    again to resume.
    """

    verb = "study progression"

    with_leaky_protocol: Annotated[
        bool,
        About("Also run Yan's protocol, which tests on synthetic scans too", advanced=True),
    ] = False

    def check(self) -> None:
        super().check()
        if self.with_leaky_protocol and "synthetic" not in self.arms:
            raise PetganError(
                "The leaky protocol is shown only beside the clean one. Add synthetic to --arms."
            )

    def train_generator(self, cohort: Path, out: Path) -> TrainMri2Pet:
        return TrainMri2Pet(cohort=cohort, out=out, **self._generator_fields())

    def generate(self, model: Path, cohort: Path, out: Path) -> Synthesize:
        return Synthesize(model=str(model), cohort=cohort, device=self.device, out=out)

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.studies.study import run_study
        from petgan.workflows.studies.yan import YanExperiment

        return run_study(YanExperiment(self), out, progress)
