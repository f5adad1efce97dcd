"""Doubles for `slicer.cli` and `slicer.packaging`."""


class Cli:
    def __init__(self, host):
        self._host = host


class Pip:
    def __init__(self, host):
        self._host = host
