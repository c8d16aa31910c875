"""Baked images, a user's own base and index, and fetched files."""

import contextlib
import hashlib
import io
import json
import os
import socket
from unittest.mock import MagicMock

import pytest
from support.index import Index
from support.labs import LOOPBACK_ONLY, script

from fixedin.engines.baking import DEFAULT_DOCKERFILE, ImageBuilder
from fixedin.errors import LabError
from fixedin.monitor import Monitor
from fixedin.storage.cache import Cache

STRICT_IMPORT = "import warnings; warnings.simplefilter('error'); import escapes"


@pytest.fixture
def tags(docker_client):
    """Images that a test makes, removed when it ends."""
    made = []
    yield made
    for tag in made:
        docker_client.api.remove_image(tag, force=True)


@pytest.mark.slow
def test_baked_images_stand_alone_and_give_the_mounted_verdicts(
    lab, index, docker_client, own_recipe
):
    lab.widget_matrix(index, "bop", extra={"escapes.py": r'DIGIT = "\d"'})
    family = f"w{own_recipe}"
    (lab.root / "images/widget.toml").rename(lab.root / f"images/{family}.toml")
    crash = "import os; assert not os.access('/opt/env/lib', os.W_OK) | os.access('/case', os.W_OK)"
    lab.write("cases/crash.py", script(crash + "; os.abort()", "widget"))
    lab.write("cases/loopback.py", script(LOOPBACK_ONLY, "widget"))
    lab.write("cases/warns.py", script(STRICT_IMPORT, "widget"))
    tags = [each["tag"] for each in lab.json("images", f"{family}-1.[01]")["images"]]
    assert tags == [f"fixedin/{family}-1.0:latest", f"fixedin/{family}-1.1:latest"]
    command = ["python", "-c", "import widget; print(widget.VERSION)"]
    assert docker_client.containers.run(tags[1], command, remove=True) == b"1.1\n"
    first, second = map(docker_client.images.get, tags)
    assert "widget==1.1" in second.labels["fixedin.versions"]
    assert second.labels["test"] == own_recipe
    layers = [image.attrs["RootFS"]["Layers"] for image in (first, second)]
    assert layers[0][:3] == layers[1][:3], "the base and Python are shared"
    mounted = lab("matrix", "--engine", "docker", "--json")
    baked = lab("matrix", "--baked", "--json")
    assert set(mounted.cells().values()) == {"bug", "other", "pass"}
    assert (baked.cells(), baked.cells("reason")) == (mounted.cells(), mounted.cells("reason"))
    assert baked.cells()[f"loopback@{family}-1.0"] == "pass"
    assert "invalid escape" in baked.cells("reason")[f"warns@{family}-1.0"]
    assert not any(baked.cells("cached").values())


@pytest.mark.slow
def test_baked_cells_need_none_of_this_machines_paths_or_logins(lab, index, relay, own_recipe):
    """The lab runs with its scratch folder in a mount namespace that the engine cannot see."""
    lab.widget_matrix(index, "bp")
    hide = 'mount --bind "$FIXEDIN_CACHE" "$0" && FIXEDIN_CACHE="$0" exec "$@"'
    (lab.root / "unseen").mkdir()
    prefix = ["unshare", "-Urm", "sh", "-c", hide, str(lab.root / "unseen")]
    logins = {"auths": {"registry.example": {"auth": "dTpw"}}, "credsStore": "not-installed"}
    lab.write("docker/config.json", json.dumps(logins))
    env = {"DOCKER_HOST": relay.address, "DOCKER_CONFIG": str(lab.root / "docker")}
    remote = {"env": env, "prefix": prefix}
    cells = lab("matrix", "--baked", "--json", **remote).cells()
    assert [cells["demo@widget-1.0"], cells["demo@widget-1.1"]] == ["bug", "pass"]
    assert any("/build?" in head for head in relay.heads)
    assert not any("X-Registry" in head for head in relay.heads)


@pytest.mark.parametrize("event", [{"errorDetail": {"message": "no room"}}, {"error": "no room"}])
def test_a_failed_build_is_seen_under_either_key(tmp_path, event):
    daemon = MagicMock()
    daemon.api.build.return_value = [{"stream": "Step 1"}, event]
    builder = ImageBuilder(daemon, DEFAULT_DOCKERFILE, Cache(tmp_path, Monitor()), Monitor())
    with pytest.raises(LabError, match="could not build name: no room"):
        builder.label("baked", "name", {})


def test_mounts_on_a_remote_engine_say_to_bake(lab, docker_client):
    hide = 'mount --bind "$FIXEDIN_CACHE" "$0" && FIXEDIN_CACHE="$0" exec "$@"'
    (lab.root / "unseen").mkdir()
    lab.write("step.py", script(""))
    if os.getuid() == 0:
        prefix = ["unshare", "-m"]
    else:
        prefix = ["unshare", "-Um", "--map-current-user", "--keep-caps"]
    prefix += ["sh", "-c", hide, str(lab.root / "unseen")]
    result = lab.json("run", "step.py", "--engine", "docker", prefix=prefix, status=3)
    assert "Use --baked" in result["reason"]


@pytest.mark.slow
def test_a_base_of_ones_own(lab, index, docker_client, tags, bwrap):
    lab.widget_matrix(index, "p")
    name = f"fixedin-test/base-{os.urandom(4).hex()}"
    lab.write("images/widget.toml", f'packages = ["widget==1.0"]\nbase = "{name}"')
    body = "import os; print(open('/marker').read().strip(), os.environ['FROM_BASE'])"
    lab.write("step.py", script(body, "widget"))
    run = ["run", "step.py", "--image", "widget"]
    absent = lab.json(*run, "--engine", "docker")
    assert absent["verdict"] == "unavailable"
    assert f"docker pull {name}" in absent["reason"]
    digest = next(lab.cache.glob("bases/*/digest")).read_text()
    for marker in ("first", "second"):
        recipe = (
            f"FROM fixedin/base:{digest[:12]}\nRUN echo {marker} >/marker\nENV FROM_BASE=kept\n"
        )
        recipe += f'LABEL test={name}\nENTRYPOINT ["false"]'
        image, _ = docker_client.images.build(
            fileobj=io.BytesIO(recipe.encode()), tag=name, rm=True
        )
        tags.append(image.id)
        assert f"{marker} kept" in lab.json(*run, "--engine", "docker")["log"]
    assert "needs --engine docker" in lab.json(*run, "--engine", bwrap)["reason"]


def test_an_index_of_ones_own(lab, index, quick):
    lab.widget_matrix(index, "b")
    own = Index()
    own.add("widget", "1.0+patched", None, "def check(): pass")
    image = f'packages = ["widget==1.0+patched"]\nindex = "{own.url}"\npython = "3.12"'
    lab.write("images/patched.toml", image)
    cells = quick("matrix").cells()
    own.stop()
    assert (cells["demo@widget-1.0"], cells["demo@patched"]) == ("bug", "pass")
    assert b"127.0.0.1" not in b"".join(lab.files("images/locks").values())


def test_files_are_fetched_once_and_checked(lab, index, quick):
    index.files["photo"] = b"pixels"

    def case(sha256, name="photo"):
        entry = f'[files."photo.jpg"]\nurl = "{index.root}/files/{name}"\nsha256 = "{sha256}"'
        lab.write("case/case.toml", f'steps = ["step.py"]\n{entry}')

    lab.write("case/step.py", script("assert open('photo.jpg').read() == 'pixels'"))
    right = hashlib.sha256(b"pixels").hexdigest()
    case("0" * 64)
    refusal = quick("run", "case", status=2).err
    assert f'case.toml: files."photo.jpg".sha256: the download has the hash {right}' in refusal
    case(right, "absent")
    assert quick("run", "case", status=3).json["verdict"] == "error"
    case(right)
    assert quick("run", "case").json["verdict"] == "pass"
    index.requests.clear()
    assert quick("run", "case", "--rerun").json["verdict"] == "pass"
    assert index.requests == []


def test_a_container_of_a_lab_whose_cache_is_out_of_sight_is_left_alone(lab, docker_client):
    lab.write("step.py", script(""))
    lab("run", "step.py", "--engine", "docker")
    base = docker_client.images.list("fixedin/base")[0]
    owner = f"{socket.gethostname()}:{lab.root}/unseen/running/0123"
    theirs = docker_client.containers.create(base, "true", labels={"fixedin.owner": owner})
    try:
        lab("run", "step.py", "--engine", "docker")
        assert docker_client.containers.list(all=True, filters={"id": theirs.id}) == [theirs]
    finally:
        with contextlib.suppress(OSError):
            theirs.remove()
