"""What a user does on a page of a panel."""


class Page:
    def __init__(self, host, module, name):
        self.host, self.module = host, host.open(module)
        self.panel = self.module.self().panel
        self.page = next(page for page in self.panel.pages if page.widget.objectName == name)
        self.panel.go_to(self.page)

    def __getitem__(self, name):
        return self.host.find(self.page.widget, name=name)

    @property
    def status(self):
        return self["status"].text

    @property
    def made(self):
        return self.page.result.made

    def click(self, text):
        self.host.click(self.host.find(self.page.widget, text=text))

    def load_demo(self):
        self.host.click(self.host.find(self.module, text="Load demo data"))
        self.wait()

    def wait(self):
        self.host.wait_until(lambda: self.page.button.enabled)

    def run(self):
        self.host.click(self.page.button)
        self.wait()
        return self.made


def slice_logic(name):
    import slicer

    return slicer.app.layoutManager().sliceWidget(name).sliceLogic()


def layers(name):
    """The background and the foreground of a slice view."""
    logic = slice_logic(name)
    return logic.GetBackgroundLayer().GetVolumeNode(), logic.GetForegroundLayer().GetVolumeNode()


def plotted(host):
    return host.scene.GetFirstNodeByClass("vtkMRMLPlotViewNode").GetPlotChartNode()
