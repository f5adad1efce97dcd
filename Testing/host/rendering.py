"""Pictures of the views. Slices are Slicer's own; plots and tables only resemble the desktop's."""

import numpy as np
import slicer_core
import vtk
from PyQt5 import QtCore, QtGui
from vtkmodules.util.numpy_support import vtk_to_numpy

from host.widgets import qMRMLTableView

_PANEL_WIDTH, _VIEWS_WIDTH, _HEIGHT = 480, 920, 800
_SLICE_MANAGERS = (
    "vtkMRMLSegmentationsDisplayableManager2D",
    "vtkMRMLColorLegendDisplayableManager",
)


def blended(logic):
    connection = logic.GetImageDataConnection()
    if connection is None:
        width, height, _ = logic.GetSliceNode().GetDimensions()
        return np.zeros((height, width, 4), np.uint8)
    connection.GetProducer().Update()
    return _rows(connection.GetProducer().GetOutputDataObject(connection.GetIndex()))


def window_picture(app):
    panel = app._panel.currentWidget()
    height = max(_HEIGHT, panel.heightForWidth(_PANEL_WIDTH), panel.sizeHint().height())
    panel.resize(_PANEL_WIDTH, height)
    shot = panel.grab()
    picture = QtGui.QImage(shot.width() + _VIEWS_WIDTH, height, QtGui.QImage.Format_RGB32)
    picture.fill(QtCore.Qt.darkGray)
    with QtGui.QPainter(picture) as painter:
        painter.drawPixmap(0, 0, shot)
        area = QtCore.QRect(shot.width(), 0, _VIEWS_WIDTH, height)
        _draw(painter, app, app.layoutManager()._description(), area)
    return picture


def _draw(painter, app, element, area):
    if element.tag == "view":
        logic = app.layoutManager().layoutLogic()
        tag, class_name = element.get("singletontag"), element.get("class")
        nodes = (n for n in logic.GetViewNodes() if n.IsA(class_name))
        node = next(n for n in nodes if tag in (None, n.GetSingletonTag()))
        if class_name in _VIEWS:
            size = area.size() - QtCore.QSize(2, 2)
            painter.drawImage(area.topLeft(), _VIEWS[class_name](app, node, size))
        return
    items = [item[0] for item in element.findall("item")]
    for index, item in enumerate(items[:1] if element.get("type") == "tab" else items):
        part = QtCore.QRect(area)
        if element.get("type") == "horizontal":
            part.setWidth(area.width() // len(items))
            part.translate(index * part.width(), 0)
        elif element.get("type") == "vertical":
            part.setHeight(area.height() // len(items))
            part.translate(0, index * part.height())
        _draw(painter, app, item, part)


def _slice_view(app, node, size):
    logic = app.layoutManager().sliceWidget(node.GetLayoutName()).sliceLogic()
    before = node.GetFieldOfView(), node.GetDimensions()
    logic.ResizeSliceNode(size.width(), size.height())
    window, renderer = _window(size), vtk.vtkRenderer()
    window.AddRenderer(renderer)
    interactor = vtk.vtkGenericRenderWindowInteractor()
    interactor.SetRenderWindow(window)
    if logic.GetImageDataConnection():
        mapper, actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        mapper.SetColorWindow(255)
        mapper.SetColorLevel(127.5)
        mapper.SetInputConnection(logic.GetImageDataConnection())
        actor.SetMapper(mapper)
        renderer.AddActor(actor)
    factory = slicer_core.vtkMRMLDisplayableManagerFactory()
    factory.SetMRMLApplicationLogic(app.applicationLogic())
    for name in _SLICE_MANAGERS:
        factory.RegisterDisplayableManager(name)
    group = slicer_core.vtkMRMLDisplayableManagerGroup()
    group.Initialize(factory, renderer)
    group.SetMRMLDisplayableNode(node)
    picture = _grab(window)
    group.SetMRMLDisplayableNode(None)
    node.SetFieldOfView(*before[0])
    node.SetDimensions(*before[1])
    return picture


def _plot_view(app, node, size):
    view, chart = vtk.vtkContextView(), vtk.vtkChartXY()
    view.SetRenderWindow(_window(size))
    view.GetScene().AddItem(chart)
    if described := node.GetPlotChartNode():
        chart.SetTitle(described.GetTitle() or "")
        chart.SetShowLegend(described.GetLegendVisibility())
        chart.GetAxis(vtk.vtkAxis.BOTTOM).SetTitle(described.GetXAxisTitle() or "")
        chart.GetAxis(vtk.vtkAxis.LEFT).SetTitle(described.GetYAxisTitle() or "")
        for index in range(described.GetNumberOfPlotSeriesNodes()):
            _add_series(chart, described.GetNthPlotSeriesNode(index))
    return _grab(view.GetRenderWindow())


def _add_series(chart, series):
    kind = chart.POINTS if series.GetLineStyle() == series.LineStyleNone else chart.LINE
    plot = chart.AddPlot(chart.BAR if series.GetPlotType() == series.PlotTypeBar else kind)
    has_x = series.IsXColumnRequired()
    plot.SetUseIndexForXSeries(not has_x)
    x = series.GetXColumnName() if has_x else series.GetYColumnName()
    plot.SetInputData(series.GetTableNode().GetTable(), x, series.GetYColumnName())
    plot.SetColorF(*series.GetColor())
    plot.SetLabel(series.GetName())


def _table_view(app, node, size):
    view = qMRMLTableView()
    view.setMRMLTableNode(node.GetTableNode())
    view.resize(size)
    return view.grab().toImage()


def _window(size):
    window = vtk.vtkEGLRenderWindow()
    window.SetOffScreenRendering(True)
    window.SetSize(size.width(), size.height())
    return window


def _grab(window):
    window.Render()
    capture = vtk.vtkWindowToImageFilter()
    capture.SetInput(window)
    capture.ReadFrontBufferOff()
    capture.Update()
    rows = _rows(capture.GetOutput())
    height, width, _ = rows.shape
    return QtGui.QImage(rows.data, width, height, 3 * width, QtGui.QImage.Format_RGB888).copy()


def _rows(image):
    width, height, _ = image.GetDimensions()
    return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(height, width, -1)[::-1].copy()


_VIEWS = {
    "vtkMRMLSliceNode": _slice_view,
    "vtkMRMLPlotViewNode": _plot_view,
    "vtkMRMLTableViewNode": _table_view,
}
