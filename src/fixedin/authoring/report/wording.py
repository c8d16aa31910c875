"""Whether some words call a thing right or wrong. It only ranks candidates: runs decide."""

from __future__ import annotations

import re

from fixedin.oracles.report_words import Stance

_EXPECTED = r"should|expect(?:s|ed|ing|ation)?|supposed|desired|want(?:ed)?|ought|would like"
_PAST = r"used to|previous(?:ly)?|before|earlier|formerly|older|old|prior to|until"
_WORKING = (
    r"work(?:s|ed|ing|around)?|fine|ok(?:ay)?|good|correct(?:ly)?|right|pass(?:es|ed)?|holds"
    r"|succe\w+|downgrad\w+|revert\w*|instead of|rather than"
)
_FAILING = (
    r"fail\w*|break\w*|broke\w*|crash\w*|segfault\w*|raises?|throws?|errors?|exceptions?|problems?"
    r"|wrong\w*|incorrect\w*|unexpected\w*|refus\w+|regress\w+|nonsense|garbage|buggy|bad"
)
_SEEN = (
    r"actual(?:ly)?|observed|happen(?:ed|s)|current(?:ly)?|now|instead|got|but|however|since"
    r"|began|start(?:ed|ing)|upgrad\w+|updat(?:ed|ing)|bug(?=:)"
)
_MARK = re.compile(
    r"(?i)(?P<negation>(?:\bnot?|n't|\bwithout|\bnever|\bno longer|\bstopped) (?:\w+ ){0,2}?)?"
    rf"\b(?:(?P<expected>{_EXPECTED})|(?P<past>{_PAST})|(?P<working>{_WORKING})"
    rf"|(?P<failing>{_FAILING})|(?P<seen>{_SEEN}))\b(?P<denial>(?: not|n't)\b)?"
)
_RAISED = re.compile(
    r"(?i)\b(?:raises?|throws?|fail(?:s|ed)"
    r"|(?:gets?|got|gives?|with) (?:an?|the|this) (?:error|exception))\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_BOTH_SIDES = re.compile(  # a heading over both
    r"(?i)^\W*(?:(?:output|actual|observed)\w*(?: \w+)? *(?:and|vs\.?|/) *expected"
    r"|expected(?: \w+)? *(?:and|vs\.?|/) *(?:actual|observed))"
)
_NEAR = 200  # characters


def stance_of(words: str) -> Stance:
    """The last mark counts, since it is the nearest to what follows."""
    if _BOTH_SIDES.search(words[-_NEAR:]):
        return Stance.UNSAID
    marks = list(_MARK.finditer(words[-_NEAR:]))
    return _stance(marks[-1]) if marks else Stance.UNSAID


def stance_after(words: str) -> Stance:
    """For the words that follow a thing, as in "1.2 is fine"."""
    marks = [mark for mark in _MARK.finditer(words[:_NEAR]) if mark["working"] or mark["failing"]]
    is_of_it = marks and not marks[0][0].lower().endswith((" of", " than"))
    return _stance(marks[0]) if is_of_it else Stance.UNSAID


def first_said(*stances: Stance) -> Stance:
    return next((stance for stance in stances if stance is not Stance.UNSAID), Stance.UNSAID)


def is_a_wish(words: str) -> bool:
    """Whether they tell of what should happen, or did, and not of what does."""
    words = re.split(r"(?i)\b(?:I|we) (?:get|see)\b", words[-_NEAR:])[-1]
    for mark in reversed(list(_MARK.finditer(words))):
        if mark["seen"] or mark["negation"] or mark["denial"]:
            return False
        if mark["expected"] or mark["past"]:
            return True
    return False


def complains(words: str) -> bool:
    marks = _MARK.finditer(words[:_NEAR])
    return any(not mark["seen"] and _stance(mark) is Stance.WRONG for mark in marks)


def tells_of_an_error(sentence: str) -> bool:
    raised = _RAISED.search(sentence[: 2 * _NEAR])
    if raised is None or is_a_wish(sentence[: raised.start()]):
        return False
    return stance_of(sentence[: raised.end()]) is Stance.WRONG


def sentences(line: str) -> list[str]:
    return _SENTENCE_END.split(line)


def _stance(mark: re.Match[str]) -> Stance:
    is_wrong = bool(mark["failing"] or mark["seen"])
    is_turned = bool(mark["negation"] or mark["denial"]) and not (mark["seen"] or mark["past"])
    return Stance.WRONG if is_wrong != is_turned else Stance.RIGHT
