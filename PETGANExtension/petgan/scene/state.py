"""A panel's settings, saved with the scene."""

import json
from typing import Any

import slicer

from petgan.scene.export import is_node

_CLASS = "vtkMRMLScriptedModuleNode"


class State:
    """JSON values and nodes by name, in one node for each module.

    Nothing is stored while it is `paused`, as it is at first.
    """

    def __init__(self, scene: Any, module: str) -> None:
        self._scene, self._module = scene, module
        self.paused = True

    def get(self, name: str, default: Any = None) -> Any:
        holder = self._scene.GetSingletonNode(self._module, _CLASS)
        if not holder:
            return default
        text = holder.GetParameter(name)
        return holder.GetNodeReference(name) or (json.loads(text) if text else default)

    def set(self, name: str, value: Any) -> None:
        if self.paused:
            return
        holder = self._scene.GetSingletonNode(self._module, _CLASS) or self._add_holder()
        holder.SetNodeReferenceID(name, value.GetID() if is_node(value) else None)
        holder.SetParameter(name, json.dumps(None if is_node(value) else value))

    def _add_holder(self) -> Any:
        holder = slicer.vtkMRMLScriptedModuleNode()
        holder.SetSingletonTag(self._module)
        holder.SetName(self._module)
        holder.SetAttribute("ModuleName", self._module)
        return self._scene.AddNode(holder)
