from host.fixtures import archive, host, installed  # noqa: F401
