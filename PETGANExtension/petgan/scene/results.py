"""A task's result as nodes, with a record of them that is saved with the scene."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import slicer

from petgan.core.errors import PetganError
from petgan.core.files import inside, relative
from petgan.core.result import Image, Result
from petgan.scene.charts import add_chart, chart_parts
from petgan.scene.sequences import add_sequence, shown_volume
from petgan.scene.tables import add_table
from petgan.scene.volumes import load_volume, read_volume

MOST_SAMPLES = 200
_RECORD, _SUMMARY, _RECORD_FORMAT = "vtkMRMLScriptedModuleNode", "PETGAN.Summary", 1
_TRANSFORMS = ("coregistration", "normalization")


@dataclass(frozen=True)
class Made:
    """The nodes of one result, by the result's own keys. One that the user deleted is left out."""

    record: Any

    @classmethod
    def holding(cls, node: Any) -> Made | None:
        """The result that `node` belongs to."""
        if not node or not (scene := node.GetScene()):
            return None
        for index in range(scene.GetNumberOfNodesByClass(_RECORD)):
            record = scene.GetNthNodeByClass(index, _RECORD)
            if record.GetParameter(_SUMMARY) and scene.IsNodeReferencingNodeID(
                record, node.GetID()
            ):
                return cls(record)
        return None

    @property
    def verb(self) -> str:
        return self._summary["verb"]

    @property
    def values(self) -> dict[str, Any]:
        return self._summary["values"]

    @property
    def notes(self) -> list[str]:
        return self._summary["notes"]

    @property
    def folder(self) -> Path | None:
        return Path(self._summary["folder"]) if self._summary["folder"] else None

    @property
    def files(self) -> dict[str, Path]:
        folder, names = self.folder, self._summary["files"]
        return {key: inside(folder, name) for key, name in names.items()} if folder else {}

    @property
    def volumes(self) -> dict[str, Any]:
        shown = shown_volume(self.browser) if self.browser else None
        return self._nodes("volume") | ({"samples": shown} if shown else {})

    @property
    def tables(self) -> dict[str, Any]:
        return self._nodes("table")

    @property
    def charts(self) -> dict[str, Any]:
        return self._nodes("chart")

    @property
    def transforms(self) -> dict[str, Any]:
        return self._nodes("transform")

    @property
    def browser(self) -> Any:
        """The sequence browser, when there are many samples."""
        return self._nodes("browser").get("samples")

    @property
    def anatomy(self) -> Any:
        """The scan that the result lies over, when the caller gave one."""
        return self.record.GetNodeReference("anatomy")

    def lay_over(self, anatomy: Any) -> None:
        self.record.SetNodeReferenceID("anatomy", anatomy.GetID())

    def nodes(self) -> list[Any]:
        found = [*self.volumes.values(), *self.tables.values(), *self.transforms.values()]
        for chart in self.charts.values():
            found += [chart, *chart_parts(chart)]
        if self.browser:
            found += [self.browser, self.browser.GetMasterSequenceNode()]
        return list(filter(None, found))

    def remove(self) -> None:
        if scene := self.record.GetScene():
            for node in [*reversed(self.nodes()), self.record]:
                scene.RemoveNode(node)

    @property
    def _summary(self) -> dict[str, Any]:
        return json.loads(self.record.GetParameter(_SUMMARY))

    def _nodes(self, role: str) -> dict[str, Any]:
        keys = enumerate(self._summary["keys"].get(role, []))
        nodes = {key: self.record.GetNodeReference(f"{role}{index}") for index, key in keys}
        return {key: node for key, node in nodes.items() if node}


def load_result(
    scene: Any, result: Result, folder: Path | None = None, anatomy: Any = None
) -> Made:
    """Add everything that `result` describes. `folder` is remembered as the place of its files."""
    pets = [image for image in result.images if image.kind in ("suvr", "grey")]
    only_samples = pets == result.images and all(pet.synthetic for pet in pets)
    samples = pets if only_samples and len(pets) > 1 else []
    notes = list(result.notes)
    if len(samples) > MOST_SAMPLES:
        notes.append(f"The viewer holds the first {MOST_SAMPLES} of {len(samples)} samples.")
    roles = {
        "volume": {
            image.file: load_volume(scene, *_described(result, image))
            for image in result.images
            if image not in samples
        },
        "browser": {"samples": _add_samples(scene, result, samples)} if samples else {},
        "table": {key: add_table(scene, table) for key, table in result.tables.items()},
        "chart": {key: add_chart(scene, chart) for key, chart in result.charts.items()},
        "transform": {
            key: _load_transform(scene, result.files[key], key.capitalize())
            for key in _TRANSFORMS
            if key in result.files
        },
    }
    record = scene.AddNewNodeByClass(_RECORD, "PETGAN result")
    summary = {
        "format": _RECORD_FORMAT,
        "verb": result.provenance.get("verb", ""),
        "values": result.values,
        "notes": notes,
        "folder": str(folder or ""),
        "files": {key: relative(path, folder) for key, path in result.files.items() if folder},
        "keys": {role: list(nodes) for role, nodes in roles.items()},
    }
    record.SetParameter(_SUMMARY, json.dumps(summary, default=lambda value: value.tolist()))
    for role, nodes in roles.items():
        for index, node in enumerate(nodes.values()):
            record.SetNodeReferenceID(f"{role}{index}", node.GetID())
    made = Made(record)
    if anatomy and anatomy.GetScene():
        made.lay_over(anatomy)
    return made


def gather(made: Made, name: str) -> None:
    """Put the result's nodes in one folder of Slicer's Data module."""
    hierarchy = slicer.vtkMRMLSubjectHierarchyNode.ResolveSubjectHierarchy(made.record.GetScene())
    if items := list(filter(None, map(hierarchy.GetItemByDataNode, made.nodes()))):
        folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), name)
        for item in items:
            hierarchy.SetItemParent(item, folder)


def _described(result: Result, image: Image) -> tuple[Path, str, str, bool]:
    return result.files[image.file], image.name, image.kind, image.synthetic


def _add_samples(scene: Any, result: Result, samples: list[Image]) -> Any:
    volumes = (read_volume(*_described(result, image)) for image in samples[:MOST_SAMPLES])
    return add_sequence(scene, "Synthetic samples", volumes)


def _load_transform(scene: Any, path: Path, name: str) -> Any:
    node, storage = slicer.vtkMRMLTransformNode(), slicer.vtkMRMLTransformStorageNode()
    storage.SetFileName(str(path))
    if not storage.ReadData(node):
        raise PetganError(f"{path} is missing or damaged. Run the task again.")
    node.SetName(scene.GenerateUniqueName(name))
    return scene.AddNode(node)
