from pathlib import Path

import pytest

from fixedin.errors import BadInput
from fixedin.lab.sweeps import check_size, columns, swept_releases
from fixedin.model import Image, Release, Sweep

RELEASES = [Release("1.0.0"), Release("1.0.1"), Release("1.0.2", yanked=True), Release("1.1rc1")]
MINORS = [Release(f"1.{n}", f"2024-0{n + 1}-10") for n in range(5)]


def made(*sweeps, **releases):
    axes = [swept_releases(sweep, releases, "here") for sweep in sweeps]
    check_size(axes, "here")
    family = Image("f", Path("f.toml"), ("numpy", "b>=0"), sweeps=sweeps)
    return {image.name: image for image in columns(family, axes)}


def test_a_column_is_the_last_release_of_its_minor_or_any_release():
    assert made(Sweep("a", "", "minor"), a=RELEASES)["f-1.0"].requires[0] == "a==1.0.1"
    assert list(made(Sweep("a", "", "release"), a=RELEASES)) == ["f-1.0.0", "f-1.0.1", "f-1.0.2"]


def test_the_size_limit():
    many = [Release(f"1.{n}") for n in range(501)]
    with pytest.raises(BadInput, match="501 columns, and the limit is 500"):
        made(Sweep("a", "", "release"), a=many)
    with pytest.raises(BadInput, match=r"23 of a by 22 of b make 506 pairs.*'a>=1.13' and"):
        made(Sweep("a", "", "minor"), Sweep("b", "", "minor"), a=many[:23], b=many[:22])


@pytest.mark.parametrize("versions", ["==1.0 or >=1.2,<1.4", "!=1.1,<1.4"])
def test_a_column_knows_that_the_one_before_it_was_left_out(versions):
    images = made(Sweep("a", versions, "minor"), a=MINORS)
    gaps = {name: image.swept[0].after_gap for name, image in images.items()}
    assert gaps == {"f-1.0": False, "f-1.2": True, "f-1.3": False}


def test_a_package_that_moves_along_is_the_one_of_the_day():
    tool = [
        Release("0.5", "2024-01-01"),
        Release("0.6", "2024-02-11"),  # a day after a 1.1
        Release("0.7", "2024-02-20", yanked=True),
        Release("0.8rc1", "2024-02-21"),
        Release("1.0", "2024-04-01"),  # the number of a 1.0, by chance
        Release("1.4", "2024-05-13"),  # the other half of a 1.4
    ]
    images = made(Sweep("a", "", "minor", along=("b",)), a=MINORS, b=tool)
    pins = [image.requires[1] for image in images.values()]
    assert pins == ["b==0.5", "b==0.6", "b==0.6", "b==1.0", "b==1.4"]
    with pytest.raises(BadInput, match="b had no release by 2024-01-10"):
        made(Sweep("a", "", "minor", along=("b",)), a=MINORS, b=tool[1:])
    with pytest.raises(BadInput, match="gives no upload times"):
        made(Sweep("a", "", "minor", along=("b",)), a=MINORS, b=[Release("0.5")])


def test_some_columns_can_be_optional():
    images = made(Sweep("a", "", "minor", optional=">=1.3"), a=MINORS)
    assert [name for name, image in images.items() if image.optional] == ["f-1.3", "f-1.4"]
