"""Every way that a command can fail, each with its exit status."""


class FixedinError(Exception):
    """The question could not be answered."""

    exit_status = 1


class Unavailable(FixedinError):
    """This cannot run here: no wheel, no resolution, no GPU."""


class BadInput(FixedinError):
    """A file or an argument is wrong. The message says where, and how to fix it."""

    exit_status = 2


class LabError(FixedinError):
    """The lab itself failed: engine, network or disk. It says nothing about the bug."""

    exit_status = 3


class Interrupted(BaseException):
    """Ends a worker thread after Ctrl-C. Not an Exception, so it never becomes a verdict."""
