"""Doubles for the CTK and qMRML widgets. PROPERTIES and SIGNALS take the place of Qt's moc."""

from PyQt5 import QtCore, QtGui, QtWidgets, sip

from host.signals import emit


def _delegate(part, getter, setter):
    """A property that lives in one of the widget's parts."""
    return property(
        lambda self: getattr(getattr(self, part), getter)(),
        lambda self, value: getattr(getattr(self, part), setter)(value),
    )


def _row(owner, *parts):
    layout = QtWidgets.QHBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        layout.addWidget(part)


class ctkCollapsibleButton(QtWidgets.QAbstractButton):
    PROPERTIES = ("collapsed", "flat")
    SIGNALS = ("contentsCollapsed(bool)",)
    flat = False
    _HEADER = 24

    def __init__(self, parent=None):
        super().__init__(parent)
        self.setCheckable(True)
        self.setChecked(True)
        self.setContentsMargins(0, self._HEADER, 0, 0)
        self.setSizePolicy(QtWidgets.QSizePolicy.Preferred, QtWidgets.QSizePolicy.Preferred)
        self.toggled.connect(self._toggled)

    collapsed = property(
        lambda self: not self.isChecked(), lambda self, collapsed: self.setChecked(not collapsed)
    )

    def _toggled(self):
        # Clipping leaves each child's own visibility alone, as CTK's bookkeeping does.
        self.setMaximumHeight(self._HEADER if self.collapsed else QtWidgets.QWIDGETSIZE_MAX)
        emit(self, "contentsCollapsed(bool)", self.collapsed)

    def hitButton(self, position):
        return position.y() < self._HEADER

    def paintEvent(self, event):
        painter, option = QtWidgets.QStylePainter(self), QtWidgets.QStyleOptionButton()
        option.initFrom(self)
        option.rect.setHeight(self._HEADER)
        painter.drawControl(QtWidgets.QStyle.CE_PushButtonBevel, option)
        label = f"  {'▸' if self.collapsed else '▾'} {self.text()}"
        painter.drawText(option.rect, QtCore.Qt.AlignVCenter, label)


class ctkPathLineEdit(QtWidgets.QWidget):
    PROPERTIES = (
        *("currentPath", "filters", "nameFilters", "options", "label", "settingKey"),
        *("showHistoryButton", "showBrowseButton", "sizeAdjustPolicy", "minimumContentsLength"),
    )
    SIGNALS = ("currentPathChanged(QString)",)
    Dirs, Files, Drives, Readable, Writable, Executable = 0x1, 0x2, 0x4, 0x10, 0x20, 0x40
    Hidden, AllDirs, NoDot, NoDotDot = 0x100, 0x400, 0x2000, 0x4000
    ShowDirsOnly, DontResolveSymlinks, DontConfirmOverwrite = 0x1, 0x2, 0x4
    AdjustToContents, AdjustToContentsOnFirstShow, AdjustToMinimumContentsLength = range(3)
    filters, nameFilters, options, label, settingKey = Dirs | Files, (), 0, "", ""
    showHistoryButton, showBrowseButton, sizeAdjustPolicy, minimumContentsLength = True, True, 1, 0

    currentPath = _delegate("_line", "text", "setText")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._line, browse = QtWidgets.QLineEdit(), QtWidgets.QToolButton()
        browse.setText("...")
        _row(self, self._line, browse)
        self._line.textChanged.connect(self._changed)

    def setCurrentPath(self, path):
        self.currentPath = str(path)

    def addCurrentPathToHistory(self):
        pass

    def _changed(self, path):
        emit(self, "currentPathChanged(QString)", path)


class ctkSliderWidget(QtWidgets.QWidget):
    PROPERTIES = ("value", "minimum", "maximum", "decimals", "singleStep", "pageStep", "suffix")
    SIGNALS = ("valueChanged(double)",)
    pageStep = 10.0

    value = _delegate("_box", "value", "setValue")
    minimum = _delegate("_box", "minimum", "setMinimum")
    maximum = _delegate("_box", "maximum", "setMaximum")
    decimals = _delegate("_box", "decimals", "setDecimals")
    singleStep = _delegate("_box", "singleStep", "setSingleStep")
    suffix = _delegate("_box", "suffix", "setSuffix")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._slider = QtWidgets.QSlider(QtCore.Qt.Horizontal)
        self._box = QtWidgets.QDoubleSpinBox()
        _row(self, self._slider, self._box)
        self._box.valueChanged.connect(self._changed)

    def setValue(self, value):
        self.value = float(value)

    def paintEvent(self, event):
        share = (self.value - self.minimum) / (self.maximum - self.minimum or 1)
        self._slider.setValue(round(99 * share))

    def _changed(self, value):
        self.update()
        emit(self, "valueChanged(double)", value)


class qMRMLNodeComboBox(QtWidgets.QWidget):
    PROPERTIES = (
        *("currentNodeID", "nodeTypes", "showHidden", "showChildNodeTypes", "hideChildNodeTypes"),
        *("noneEnabled", "noneDisplay", "addEnabled", "removeEnabled", "renameEnabled"),
        *("editEnabled", "selectNodeUponCreation", "baseName"),
    )
    SIGNALS = (
        *("currentNodeChanged(vtkMRMLNode*)", "currentNodeChanged(bool)"),
        "currentNodeIDChanged(QString)",
    )
    nodeTypes, hideChildNodeTypes, showHidden, showChildNodeTypes = (), (), False, True
    noneEnabled, noneDisplay, baseName, selectNodeUponCreation = False, "None", "", True
    addEnabled, removeEnabled, renameEnabled, editEnabled = True, True, False, False

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._current, self._attributes = None, "", []
        self._box = QtWidgets.QComboBox()
        self._box.setSizeAdjustPolicy(QtWidgets.QComboBox.AdjustToMinimumContentsLength)
        _row(self, self._box)
        self.setEnabled(False)  # Until it has a scene.

    def __setattr__(self, name, value):
        super().__setattr__(name, value)
        if name in self.PROPERTIES:
            self._refresh()

    @property
    def currentNodeID(self):
        return self._current

    @currentNodeID.setter
    def currentNodeID(self, node_id):
        self._refresh(node_id)

    def setMRMLScene(self, scene):
        self._scene = scene
        self.setEnabled(scene is not None)
        if scene is not None:
            # As on the desktop, nodes that are being imported are listed only at the end.
            events = ("NodeAdded", "NodeRemoved", "EndImport", "EndClose")
            for event in (getattr(scene, f"{name}Event") for name in events):
                scene.AddObserver(event, lambda *_: scene.IsImporting() or self._refresh())
        self._refresh()

    def mrmlScene(self):
        return self._scene

    def addAttribute(self, node_type, name, value=None):
        self._attributes.append((node_type, name, value))
        self._refresh()

    def currentNode(self):
        return self._scene.GetNodeByID(self._current) if self._current else None

    def setCurrentNode(self, node):
        self._refresh(node if isinstance(node, str) else node.GetID() if node else "")

    def setCurrentNodeID(self, node_id):
        self._refresh(node_id or "")

    def nodeCount(self):
        return len(self._offered())

    def nodeFromIndex(self, index):
        return self._offered()[index]

    def _offered(self):
        return (
            [node for node in self._scene.GetNodes() if self._offers(node)] if self._scene else []
        )

    def _offers(self, node):
        if node.GetHideFromEditors() and not self.showHidden:
            return False
        for node_type, name, value in self._attributes:
            found = node.GetAttribute(name)
            if node.IsA(node_type) and (found is None or value not in (None, found)):
                return False
        if node.GetClassName() in self.nodeTypes:
            return True
        is_child = any(map(node.IsA, self.nodeTypes)) and self.showChildNodeTypes
        return is_child and not any(map(node.IsA, self.hideChildNodeTypes))

    def _refresh(self, asked=None):
        if sip.isdeleted(self):
            return
        names = {"": self.noneDisplay} if self.noneEnabled else {}
        names |= {node.GetID(): node.GetName() for node in self._offered()}
        chosen = self._current if asked is None else asked
        if chosen not in names:  # With no "None" item, the first node selects itself.
            chosen = next(iter(names), "") if asked is None else ""
        self._box.clear()
        self._box.addItem(names.get(chosen, "Select a node"))
        if chosen != self._current:
            self._current = chosen
            emit(self, "currentNodeChanged(vtkMRMLNode*)", self.currentNode())
            emit(self, "currentNodeChanged(bool)", bool(chosen))
            emit(self, "currentNodeIDChanged(QString)", chosen)


class qMRMLTableView(QtWidgets.QTableView):
    PROPERTIES = ("firstRowLocked", "firstColumnLocked")
    SIGNALS = ("selectionChanged()",)
    firstRowLocked = firstColumnLocked = False

    def __init__(self, parent=None):
        super().__init__(parent)
        self._node = None
        self.setModel(QtGui.QStandardItemModel(self))
        self.selectionModel().selectionChanged.connect(lambda: emit(self, "selectionChanged()"))

    def setMRMLScene(self, scene):
        pass

    def mrmlTableNode(self):
        return self._node

    def setMRMLTableNode(self, node):
        self._node = node
        self.model().clear()
        columns = range(node.GetNumberOfColumns() if node else 0)
        names = [node.GetColumnName(column) for column in columns]
        rows = [
            [node.GetCellText(row, column) for column in columns]
            for row in range(node.GetNumberOfRows() if node else 0)
        ]
        if node and node.GetUseColumnTitleAsColumnHeader():
            self.model().setHorizontalHeaderLabels([node.GetColumnTitle(n) or n for n in names])
        elif node:
            rows.insert(0, names)
        for row in rows:
            self.model().appendRow([QtGui.QStandardItem(cell) for cell in row])
        self.resizeColumnsToContents()
