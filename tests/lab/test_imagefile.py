import pytest

from fixedin.errors import BadInput
from fixedin.lab.imagefile import columns, load_image, swept_releases
from fixedin.model import Release


def test_a_sweep(plain_lab):
    releases = [
        Release("1.0.0"),
        Release("1.0.1"),
        Release("1.0.2", yanked=True),
        Release("1.1rc1"),
    ]

    def swept(every, releases=releases):
        family = load_image(
            plain_lab.write("f.toml", f'sweep = {{ package = "a", every = "{every}" }}')
        )
        return {i.name: i.requires for i in columns(family, swept_releases(family, releases))}

    assert swept("minor") == {"f-1.0": ("a==1.0.1",)}
    assert list(swept("release")) == ["f-1.0.0", "f-1.0.1", "f-1.0.2"]
    with pytest.raises(BadInput, match="limit is 500"):
        swept("release", [Release(f"1.{n}") for n in range(501)])
