"""One environment in each format, as its tool writes it."""

import json

PACKAGES = {"python-dateutil": "2.8.2", "six": "1.16.0"}
CHANNEL = "https://conda.example.org/channel"


def tables(heading, more=""):
    return "".join(
        f'[[{heading}]]\nname = "{name}"\nversion = "{pin}"\n{more}\n'
        for name, pin in PACKAGES.items()
    )


FILES = {
    "uv-lock": 'version = 1\nrequires-python = ">=3.11, <3.12"\n'
    + tables("package", 'source = { registry = "x" }')
    + '[[package]]\nname = "app"\nversion = "1"\nsource = { editable = "." }\n',
    "pylock-toml": 'lock-version = "1.0"\ncreated-by = "x"\nrequires-python = "==3.11.*"\n'
    + tables("packages", "marker = \"'dev' in dependency_groups\"")
    + '[[packages]]\nname = "colorama"\nversion = "1"\nmarker = "os_name == \'nt\'"\n',
    "poetry-lock": tables("package", 'python-versions = "*"')
    + '[metadata]\npython-versions = "~3.11"\n',
    "pdm-lock": '[metadata]\nlock_version = "4.5.0"\n[[metadata.targets]]\n'
    'requires_python = "~=3.11.0"\n' + tables("package"),
    "pipfile-lock": json.dumps(
        {
            "_meta": {"requires": {"python_version": "3.11"}},
            "default": {"six": {"version": "==1.16.0"}, "mine": {"path": "."}},
            "develop": {"python-dateutil": {"version": "==2.8.2"}},
        },
        indent=1,
    ),
    "pixi-lock": "version: 6\nenvironments:\n  default:\n    packages:\n      osx-arm64:\n"
    f"      - conda: {CHANNEL}/noarch/six-1.0-pyh_0.conda\n      linux-64:\n"
    f"      - conda: {CHANNEL}/linux-64/python-3.11.9-h1_0_cpython.conda\n"
    f"      - conda: {CHANNEL}/noarch/six-1.16.0-pyh6c4a22f_0.tar.bz2\n"
    "      - pypi: https://example.org/python_dateutil-2.8.2-py2.py3-none-any.whl\n",
    "conda-explicit": f"# platform: linux-64\n@EXPLICIT\n{CHANNEL}/linux-64/zlib-1.3-h1_0.conda\n"
    f"{CHANNEL}/linux-64/python-3.11.9-h1_0_cpython.conda#0abc\n"
    f"{CHANNEL}/noarch/python-dateutil-2.8.2-pyhd8ed1ab_0.tar.bz2\n"
    f"{CHANNEL}/noarch/six-1.16.0-pyh6c4a22f_0.conda\n",
    "dockerfile": "# syntax=x\nARG PY=3.11\nFROM python:${PY}-slim AS base\nENV SIX=1.16.0\n"
    "RUN apt-get install -y git && \\\n  # a comment\n"
    '  python -m pip install -i https://example.org "six==$SIX"\n'
    "RUN <<EOF\npip install -r /app/more.txt\nEOF\n",
    "successfully-installed": "12:00 Successfully installed six-1.15.0\n"
    "12:01 Requirement already satisfied: python-dateutil>=2 in /usr/lib/python3.11/site-packages"
    " (from x) (2.8.2)\n\x1b[32m + six==1.16.0\x1b[0m\n",
    "show-versions": "System:\n    python: 3.11.4 (main) [GCC 11.2.0]\n   machine: Linux\n\n"
    "Python dependencies:\n  dateutil: 2.8.2\n  six: 1.16.0\n  scipy: None\n  num_threads: 8\n",
    "collect-env": "Python version: 3.11.4\nCUDA runtime version: 12.1\nSix version: 1.16.0\n"
    "[pip3] python-dateutil==2.8.2\n",
    "requirements": "Using Python 3.11.4 environment at: x\n-c more.txt\npython-dateutil>=2\n"
    "six==1.16.0; python_version >= '3.10'\nsix==1.15.0; python_version < '3.10'\n",
}
