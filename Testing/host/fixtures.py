"""The fixtures. A folder of tests imports all three in its conftest.py."""

from zipfile import ZipFile

import pytest

from Utilities.package import MODULE_FOLDER, write_archive


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    return write_archive(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def installed(archive):
    """The module folder of the unpacked archive."""
    with ZipFile(archive) as packed:
        packed.extractall(archive.parent)
    return archive.with_suffix("") / MODULE_FOLDER


@pytest.fixture
def host(installed, tmp_path_factory):
    """A freshly started stand-in for Slicer, with the extension installed."""
    from host.session import Host

    with Host(tmp_path_factory.mktemp("home"), installed) as running:
        yield running
