"""One frozen dataclass for each operation. Importing this package loads nothing heavy."""

from petgan.tasks.classifiers import Classify, TrainAmyloid, TrainProgression
from petgan.tasks.cohort import FindCohort
from petgan.tasks.compare import Compare
from petgan.tasks.convert import Convert
from petgan.tasks.demo import Demo
from petgan.tasks.evaluate import Evaluate
from petgan.tasks.import_keras import ImportKeras
from petgan.tasks.prepare import Prepare
from petgan.tasks.sample import Sample
from petgan.tasks.simulate import Simulate
from petgan.tasks.study import StudyAmyloid, StudyProgression
from petgan.tasks.synthesize import Synthesize
from petgan.tasks.task import Task
from petgan.tasks.template import Template
from petgan.tasks.train import TrainMri2Pet, TrainSlices
from petgan.tasks.turing import TuringDeal, TuringScore

# By verb, in the order of a researcher's work.
TASKS: dict[str, type[Task]] = {
    task.verb: task
    for task in (
        Demo,
        Convert,
        FindCohort,
        Prepare,
        Template,
        Simulate,
        TrainMri2Pet,
        TrainSlices,
        ImportKeras,
        Synthesize,
        Sample,
        Compare,
        Evaluate,
        TuringDeal,
        TuringScore,
        TrainAmyloid,
        TrainProgression,
        Classify,
        StudyAmyloid,
        StudyProgression,
    )
}
