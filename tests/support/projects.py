"""Small sources and repositories. Their back end is in the source, so a build needs no index."""

import io
import json
import os
import subprocess
import tarfile

_BACKEND = """
import os, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    {before}
    name = "{module}-{version}-py3-none-any.whl"
    info = "{module}-{version}.dist-info/"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.write("src/{module}.py", "{module}.py")
        wheel.writestr(info + "METADATA", {metadata!r})
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr(info + "RECORD", "")
    return name
"""


def source_files(name, version, code="", requires=(), before="pass", extras=()):
    """`before` is a statement that the build runs first."""
    module = name.replace("-", "_")
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Provides-Extra: {extra}\n" for extra in extras)
    metadata += "".join(f"Requires-Dist: {text}\n" for text in requires)
    return {
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\n'
        f'backend-path = ["."]\n[project]\nname = "{name}"\nversion = "{version}"\n'
        f"dependencies = {json.dumps([text for text in requires if 'extra' not in text])}\n",
        "backend.py": _BACKEND.format(
            module=module, version=version, metadata=metadata, before=before
        ),
        f"src/{module}.py": f"VERSION = {version!r}\n{code}\n",
    }


def archive_of(files, top="top", links=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, destination in (links or {}).items():
            info = tarfile.TarInfo(f"{top}/{name}")
            info.type, info.linkname = tarfile.SYMTYPE, destination
            archive.addfile(info)
        for name, text in files.items():
            info = tarfile.TarInfo(name if name.startswith("/") else f"{top}/{name}")
            info.size = len(text.encode())
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def add_source(index, name, version, day, files):
    stem = f"{name}-{version}"
    index.add_file(name, f"{stem}.tar.gz", archive_of(files, stem), day)


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def git(folder, *arguments, day="2024-06-01"):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    env = os.environ | {"GIT_COMMITTER_DATE": f"{day}T12:00:00Z"}
    command = ["git", *who, *arguments]
    return subprocess.run(
        command, cwd=folder, env=env, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(folder, files, day="2024-06-01"):
    write_files(folder, files)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "change", day=day)
    return git(folder, "rev-parse", "HEAD")
