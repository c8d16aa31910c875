"""Every way that a command can fail, each with its exit status."""


class FixedinError(Exception):
    """The question could not be answered."""

    exit_status = 1


class Unavailable(FixedinError):
    """This cannot run here: no wheel, no resolution, no GPU."""


class NoWheel(Unavailable):
    """These packages lack a wheel. Their source archives may serve."""

    def __init__(self, message: str, packages: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.packages = packages


class BuildFailed(Unavailable):
    """A source did not give a wheel."""

    def __init__(self, message: str, log: str, is_lasting: bool = True) -> None:
        super().__init__(message)
        self.log = log
        self.is_lasting = is_lasting  # not so where it met a limit, as on a busy machine


class BadInput(FixedinError):
    """A file or an argument is wrong. The message says where, and how to fix it."""

    exit_status = 2


class LabError(FixedinError):
    """The lab itself failed: engine, network or disk. It says nothing about the bug."""

    exit_status = 3


class NotAnIndex(LabError):
    """Something else answered for the index, such as a login page. No stored answer stands in."""


class Fixable(LabError):
    """A failure of the lab that one shell command is likely to fix."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


class Interrupted(BaseException):
    """Ends a worker thread after Ctrl-C. Not an Exception, so it never becomes a verdict."""
