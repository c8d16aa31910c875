"""Which package of conda-forge has a well-known program or system library."""

from __future__ import annotations

from fixedin.needs import NeedKind, UnmetNeed

_SAME_NAME = (
    *("ffmpeg", "git", "sed", "grep", "make", "cmake", "ninja", "pandoc", "tesseract", "sox"),
    *("curl", "wget", "tar", "gzip", "unzip", "zip", "jq", "file", "which", "patch", "gnuplot"),
    *("flac", "lame", "exiftool", "rsync", "zsh", "fish", "less", "perl", "redis-server"),
)
_PROGRAMS = {
    **{name: name for name in _SAME_NAME},
    **dict.fromkeys(("ffprobe", "ffplay"), "ffmpeg"),
    **dict.fromkeys(("dot", "neato"), "graphviz"),
    **dict.fromkeys(("find", "xargs"), "findutils"),
    **dict.fromkeys(("diff", "cmp"), "diffutils"),
    **dict.fromkeys(("pdfinfo", "pdftoppm", "pdftotext"), "poppler"),
    **dict.fromkeys(("node", "npm"), "nodejs"),
    "awk": "gawk",
    "java": "openjdk",
    "gs": "ghostscript",
    "gpg": "gnupg",
    "ps": "procps-ng",
    "sqlite3": "sqlite",
    "hg": "mercurial",
    "magick": "imagemagick",
    "ssh": "openssh",
}
_LIBRARIES = {
    "sndfile": "libsndfile",
    "magic": "libmagic",
    "pq": "libpq",
    "cairo": "cairo",
    "portaudio": "portaudio",
    "sox": "sox",
    "zbar": "zbar",
    "vips": "libvips",
    "EGL": "libegl",
    "odbc": "unixodbc",
    "geos_c": "geos",
    "turbojpeg": "libjpeg-turbo",
    "GLU": "libglu",
    "usb-1.0": "libusb",
    "asound": "alsa-lib",
    "fontconfig": "fontconfig",
    "mpi": "mpich",
    **dict.fromkeys(("avcodec", "avformat", "avutil"), "ffmpeg"),
}
WELL_KNOWN = frozenset({*_PROGRAMS.values(), *_LIBRARIES.values()})


def conda_package_for(need: UnmetNeed) -> str | None:
    name = need.name.rpartition("/")[2]
    if need.kind is NeedKind.LIBRARY:
        return _LIBRARIES.get(name.removeprefix("lib").partition(".so")[0])
    return _PROGRAMS.get(name) if need.kind is NeedKind.PROGRAM else None
