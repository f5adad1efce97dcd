"""Doubles for the layout manager and its view widgets, on Slicer's real layout and slice logic."""

from xml.etree import ElementTree

import slicer_core
from PyQt5 import QtCore, QtWidgets

from host.signals import emit

SIZE = 920, 800


class qMRMLSliceWidget(QtWidgets.QWidget):
    def __init__(self, application_logic, node):
        super().__init__()
        self._logic = slicer_core.vtkMRMLSliceLogic()
        self._logic.SetMRMLApplicationLogic(application_logic)
        self._logic.SetMRMLScene(node.GetScene())
        self._logic.SetSliceNode(node)
        application_logic.GetSliceLogics().AddItem(self._logic)

    def sliceLogic(self):
        return self._logic

    def mrmlSliceNode(self):
        return self._logic.GetSliceNode()

    def mrmlSliceCompositeNode(self):
        return self._logic.GetSliceCompositeNode()

    def setSliceOrientation(self, orientation):
        self.mrmlSliceNode().SetOrientation(orientation)

    def fitSliceToBackground(self):
        self._logic.FitSliceToBackground()


class qMRMLPlotView(QtWidgets.QWidget):
    SIGNALS = ("dataSelected(vtkStringArray*,vtkCollection*)",)


class qMRMLPlotWidget(QtWidgets.QWidget):
    def __init__(self, node):
        super().__init__()
        self._node, self._view = node, qMRMLPlotView(self)

    def mrmlPlotViewNode(self):
        return self._node

    def plotView(self):
        return self._view


class qSlicerLayoutManager(QtCore.QObject):
    PROPERTIES = ("layout", "plotViewCount")
    SIGNALS = ("layoutChanged(int)",)

    def __init__(self, scene, application_logic):
        super().__init__()
        self._scene, self._application_logic = scene, application_logic
        self._slice_widgets, self._plot_widgets, self._updating = {}, {}, False
        self._logic = slicer_core.vtkMRMLLayoutLogic()
        self._logic.SetMRMLScene(scene)
        self._shown = None
        self._logic.GetLayoutNode().AddObserver("ModifiedEvent", self._update)
        scene.AddObserver(scene.EndBatchProcessEvent, self._update)
        self.setLayout(slicer_core.vtkMRMLLayoutNode.SlicerLayoutFourUpView)

    layout = property(
        lambda self: self._logic.GetLayoutNode().GetViewArrangement(),
        lambda self, layout: self.setLayout(layout),
    )

    plotViewCount = property(lambda self: len(self._plot_widgets))

    def plotWidget(self, index):
        return list(self._plot_widgets.values())[index]

    def setLayout(self, layout):
        self._logic.GetLayoutNode().SetViewArrangement(layout)
        self._update()

    def layoutLogic(self):
        return self._logic

    def mrmlSliceLogics(self):
        return self._application_logic.GetSliceLogics()

    def sliceViewNames(self):
        return list(self._slice_widgets)

    def sliceWidget(self, name):
        return self._slice_widgets.get(name)

    def resetSliceViews(self):
        for widget in self._slice_widgets.values():
            widget.fitSliceToBackground()

    def _places(self):
        """Each view node of the layout, with its rectangle."""
        description = self._logic.GetLayoutNode().GetCurrentLayoutDescription()
        for view, area in _divide(ElementTree.fromstring(description), QtCore.QRect(0, 0, *SIZE)):
            nodes = (node for node in self._logic.GetViewNodes() if node.IsA(view.get("class")))
            tag = view.get("singletontag")
            yield next(node for node in nodes if tag in (None, node.GetSingletonTag())), area

    def _update(self, *_):
        if self._updating or self._scene.IsBatchProcessing():
            return
        self._updating = True  # Making a widget changes the scene.
        for node in list(self._scene.GetNodes()):
            if node.IsA("vtkMRMLSliceNode") and node.GetLayoutName() not in self._slice_widgets:
                widget = qMRMLSliceWidget(self._application_logic, node)
                self._slice_widgets[node.GetLayoutName()] = widget
            if node.IsA("vtkMRMLPlotViewNode") and node.GetID() not in self._plot_widgets:
                self._plot_widgets[node.GetID()] = qMRMLPlotWidget(node)
        for node, area in self._places():
            if node.IsA("vtkMRMLSliceNode"):
                logic = self._slice_widgets[node.GetLayoutName()].sliceLogic()
                logic.ResizeSliceNode(area.width(), area.height())
        self._updating = False
        if self._shown != self.layout:
            self._shown = self.layout
            emit(self, "layoutChanged(int)", self._shown)


def _divide(element, area):
    if element.tag == "view":
        yield element, area.adjusted(0, 0, -2, -2)
    items = [item[0] for item in element.findall("item")]
    for index, item in enumerate(items[:1] if element.get("type") == "tab" else items):
        part = QtCore.QRect(area)
        if element.get("type") == "horizontal":
            part.setWidth(area.width() // len(items))
            part.translate(index * part.width(), 0)
        elif element.get("type") == "vertical":
            part.setHeight(area.height() // len(items))
            part.translate(0, index * part.height())
        yield from _divide(item, part)
