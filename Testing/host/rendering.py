"""Pictures of the views. Slices are Slicer's own; plots and tables only resemble the desktop's."""

import numpy as np
import slicer_core
import vtk
from PyQt5 import QtCore, QtGui
from vtkmodules.util.numpy_support import vtk_to_numpy

from host.views import SIZE
from host.widgets import qMRMLTableView

_PANEL_WIDTH = 480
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
    height = max(SIZE[1], panel.heightForWidth(_PANEL_WIDTH), panel.sizeHint().height())
    panel.resize(_PANEL_WIDTH, height)
    shot = panel.grab()
    picture = QtGui.QImage(shot.width() + SIZE[0], height, QtGui.QImage.Format_RGB32)
    picture.fill(QtCore.Qt.darkGray)
    with QtGui.QPainter(picture) as painter:
        painter.drawPixmap(0, 0, shot)
        for node, area in app.layoutManager()._places():
            if draw := _VIEWS.get(node.GetClassName()):
                painter.drawImage(shot.width() + area.x(), area.y(), draw(app, node, area.size()))
    return picture


def _slice_view(app, node, size):
    logic = app.layoutManager().sliceWidget(node.GetLayoutName()).sliceLogic()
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
    scene = node.GetScene()  # The legends' manager knows only those that it saw being added.
    for legend in list(scene.GetNodesByClass("vtkMRMLColorLegendDisplayNode")):
        scene.InvokeEvent(scene.NodeAddedEvent, legend)
    picture = _grab(window)
    group.SetMRMLDisplayableNode(None)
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
        if not described.GetYAxisRangeAuto():
            chart.GetAxis(vtk.vtkAxis.LEFT).SetBehavior(vtk.vtkAxis.FIXED)
            chart.GetAxis(vtk.vtkAxis.LEFT).SetUnscaledRange(*described.GetYAxisRange())
        for index in range(described.GetNumberOfPlotSeriesNodes()):
            _add_series(chart, described.GetNthPlotSeriesNode(index))
    return _grab(view.GetRenderWindow())


def _add_series(chart, series):
    is_bar = series.GetPlotType() in (series.PlotTypeBar, series.PlotTypeScatterBar)
    plot = chart.AddPlot(chart.BAR if is_bar else chart.LINE)
    plot.SetWidth(series.GetLineWidth())
    if not is_bar:  # MRML numbers these styles as VTK does.
        plot.GetPen().SetLineType(series.GetLineStyle())
        plot.SetMarkerStyle(series.GetMarkerStyle())
        plot.SetMarkerSize(series.GetMarkerSize())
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
