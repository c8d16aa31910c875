"""A world in the making, with the random choices from which the kinds of fault are built."""

from worlds.index import random_index
from worlds.programs import random_script, random_suite
from worlds.world import Fault, Span

_WORDS = ("axis", "buffer", "codec", "dtype", "engine", "frame", "grid", "header", "layout", "mask")
_ERRORS = (
    "TypeError: apply() got an unexpected keyword argument '{word}'",
    "AttributeError: 'Options' object has no attribute '{word}'",
    "ValueError: the {word} is not valid here",
    "KeyError: '{word}'",
    "RuntimeError: could not prepare the {word}",
)
_SHORTEST_WINDOW = 3  # releases; a search may step over a shorter one


class Unsuitable(Exception):
    """These choices do not give a world of the kind that was asked for."""


class WorldDraft:
    def __init__(self, random):
        self.random = random
        self.index = random_index(random)
        self.program = None
        self.faults = []
        self.present = []  # the faults that the user's environment must have; it has no others
        self.required = []  # spans that must hold there too
        self.floors = {}  # package -> the lowest version that the project declares
        self.has_one_release_to_name = True
        self._words = random.sample(_WORDS, len(_WORDS))

    def use_script(self):
        self.program = random_script(self.random, self.index.direct)

    def use_suite(self):
        self.program = random_suite(self.random, self.index.direct)

    def use_either(self):
        self.random.choice([self.use_script, self.use_suite])()

    def some(self, choices, count):
        choices = list(choices)
        if len(choices) < count:
            raise Unsuitable
        return self.random.sample(choices, count)

    def one(self, choices):
        return self.some(choices, 1)[0]

    def span(self, package, fixed=0.4):
        """Returns where a break starts and, with the chance `fixed`, where it ends."""
        versions = self.index.versions(package)
        first = self.one(range(1, len(versions)))
        if self.random.random() >= fixed:
            return Span(package, versions[first])
        return Span(package, versions[first], self.one(versions[first + _SHORTEST_WINDOW :]))

    def callers(self, package, places=None):
        """Returns the lines or tests that use the package and have no fault yet."""
        taken = {site for fault in self.faults for site in fault.sites}
        sites = []
        for site, called in (places or self.program.calls).items():
            if site not in taken and package in self.index.with_dependencies([called]):
                sites.append(site)
        return sites

    def sites(self, package):
        """Returns one line of a script, or up to three tests."""
        count = self.random.choice([1, 1, 2, 3]) if self.program.is_suite else 1
        return tuple(self.some(self.callers(package), count))

    def word(self):
        return self._words.pop()

    def error(self):
        """Returns an error that no other fault has, unless it is a script's bare assert."""
        if self.random.random() >= 0.25:
            return self.random.choice(_ERRORS).format(word=self.word())
        if self.program.is_suite:
            return f"AssertionError: assert '{self.word()}' == 1"
        return "AssertionError"

    def import_error(self, package):
        return f"ImportError: cannot import name '{self.word()}' from '{package}'"

    def add(self, *spans, sites=None, error=None, is_present=True, **details):
        package = spans[0].package if spans else self.one(self.index.direct)
        fault = Fault(spans, tuple(sites or self.sites(package)), error or self.error(), **details)
        self.faults.append(fault)
        if is_present:
            self.present.append(fault)
        return fault

    def add_break(self, fixed=0.4, **details):
        """Adds a break in any package, and returns its span."""
        span = self.span(self.one(self.index.packages), fixed)
        self.add(span, **details)
        return span
