"""A stand-in for desktop Slicer: real slicer-core and Qt 5 widgets, with PythonQt's manners.

A test takes the `host` fixture of `fixtures`. While it lasts, `qt`, `ctk` and `slicer` import
as on the desktop, and `petgan` comes from the unpacked archive, so import these inside the test.

    def test_a_journey(host):
        panel = host.open("PETGANSynthesis")
        host.click(host.find(panel, text="Load demo data"))
        host.wait_until(lambda: host.scene.GetNumberOfNodesByClass("vtkMRMLVolumeNode"))
        host.screenshot("demo-data")

`session.Host` lists what a test can do. A test fails on a bad connect, and on an exception in a
slot or an observer. With ../shared/slicer/api.json at hand, only the names that it lists exist.
The extension can import only packages that Slicer comes with.
Screenshots are taken only when PETGAN_SCREENSHOTS names a folder for them.
"""
