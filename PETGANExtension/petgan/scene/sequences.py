"""Many synthetic volumes as one sequence to browse."""

from collections.abc import Iterable
from typing import Any

from petgan.scene.volumes import dress


def add_sequence(scene: Any, name: str, volumes: Iterable[Any]) -> Any:
    """Return the browser. `volumes` are nodes outside the scene."""
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode", scene.GenerateUniqueName(name))
    sequence.SetIndexType(sequence.TextIndex)
    sequence.SetIndexName("sample")
    sequence.SetIndexUnit("")
    for number, volume in enumerate(volumes, start=1):
        sequence.SetDataNodeAtValue(volume, f"{number}. {volume.GetName()}")
    browser = scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode", f"{sequence.GetName()} browser")
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    browser.SetIndexDisplayMode(browser.IndexDisplayAsIndex)
    browser.SetOverwriteProxyName(sequence, True)
    browser.SetPlaybackRateFps(2)
    browser.SetSelectedItemNumber(0)
    dress(shown_volume(browser))
    return browser


def shown_volume(browser: Any) -> Any:
    """The node that holds the chosen sample."""
    sequence = browser.GetMasterSequenceNode()
    return browser.GetProxyNode(sequence) if sequence else None
