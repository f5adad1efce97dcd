"""The errors that users see."""


class PetganError(Exception):
    """A fault that the user can mend. Its message names the cause and the remedy."""


class Cancelled(Exception):
    """The user stopped the work."""
