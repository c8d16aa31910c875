import pytest

from fixedin.errors import BadInput
from fixedin.lab.imagefile import load_image


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sweep = []", "sweep: a list must hold one table or two"),
        ('sweep = ["a", "b"]', "sweep: a list must hold one table or two"),
        ('sweep = [{package = "a"}, {package = "b"}, {package = "c"}]', "one table or two"),
        ('sweep = [{package = "a"}, {package = "A"}]', "sweep: names a twice"),
        ('sweep = [{package = "a"}, {pakage = "b"}]', "sweep[2].pakage: unknown key. Did you"),
        ('sweep = {package = "tensorflow", with = ["tensorflow-cpu"]}', "tensorflow-cpu twice"),
        ('sweep = {package = "a", with = ["b==1"]}', "sweep.with: must be bare names. Write 'b'"),
        ('sweep = {package = "a", versions = [">1", "2"]}', "'2' is not a version range"),
        ('sweep = {package = "a", versions = []}', "sweep.versions: is empty"),
        ('sweep = {package = "a", optional = true}', "Put optional = true outside the sweep"),
        ('packages = ["a==1"]\noptional = "yes"', "optional: must be true or false"),
        ('packages = ["torch==1"]\non_demand = ["troch"]', "Did you mean 'torch'?"),
    ],
)
def test_a_mistake_is_named(plain_lab, text, words):
    with pytest.raises(BadInput) as refusal:
        load_image(plain_lab.write("f.toml", text))
    assert words in str(refusal.value)


def test_two_sweeps_may_be_written_as_tables(plain_lab):
    inline = load_image(plain_lab.write("f.toml", 'sweep = [{package = "a"}, {package = "b"}]'))
    tables = plain_lab.write("f.toml", '[[sweep]]\npackage = "a"\n[[sweep]]\npackage = "b"')
    assert load_image(tables) == inline
    assert [sweep.package for sweep in inline.sweeps] == ["a", "b"]
