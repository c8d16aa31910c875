name: fixedin
description: >-
  Finds the release that broke a failed test command, finds the newest versions that pass, or
  checks a lab's matrix, and writes the answer to the job summary.

inputs:
  test-command:
    description: >-
      The command that failed, such as `pytest -x`, for `fixedin why`. Without it, the action runs
      `fixedin matrix --check`.
    default: ""
  upgrade:
    description: >-
      With `true`, the action runs `fixedin upgrade`, and test-command is the command that must
      keep passing (by default, `pytest`).
    default: "false"
  arguments:
    description: More options for fixedin, quoted as in a shell. Nothing in them is expanded.
    default: ""
  working-directory:
    description: The folder of the project or the lab.
    default: "."
  cache-key:
    description: Keeps apart the caches of one job's variants, such as shards. No commas.
    default: default
  cache-size:
    description: The cache is pruned to this size before it is saved.
    default: 5GB

outputs:
  json:
    description: The path of the answer as JSON. It is empty if fixedin printed none.
    value: ${{ steps.answer.outputs.json }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false # the job's own Python stays first on the PATH
    - id: install
      name: Install fixedin
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # On a self-hosted runner, this Python finds its library only through the variable.
        libraries="$(dirname "$(dirname "$PYTHON")")/lib"
        export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        echo "week=$(date -u +%G-%V)" >> "$GITHUB_OUTPUT"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/fixedin-venv"
        "$RUNNER_TEMP/fixedin-venv/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/fixedin-cache
        # A saved cache cannot change, and a repository has room for few. So one is saved a week.
        key: fixedin-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-key }}-run-${{ steps.install.outputs.week }}
        restore-keys: fixedin-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-key }}-run-
    - id: answer
      name: Run fixedin
      shell: bash
      env:
        FIXEDIN_CACHE: ${{ runner.temp }}/fixedin-cache
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        INPUT_TEST_COMMAND: ${{ inputs.test-command }}
        INPUT_UPGRADE: ${{ inputs.upgrade }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: exec "$RUNNER_TEMP/fixedin-venv/bin/python" -P -m fixedin.github_action
    # The cache is saved after a difference too, which actions/cache alone would not do.
    - id: prune
      name: Prune the cache
      if: ${{ !cancelled() && steps.restore.outcome == 'success' && steps.restore.outputs.cache-hit != 'true' }}
      shell: bash
      env:
        FIXEDIN_CACHE: ${{ runner.temp }}/fixedin-cache
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        INPUT_CACHE_SIZE: ${{ inputs.cache-size }}
      run: |
        "$RUNNER_TEMP/fixedin-venv/bin/python" -P -m fixedin cache --prune="$INPUT_CACHE_SIZE"
    - if: ${{ !cancelled() && steps.prune.outcome == 'success' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/fixedin-cache
        key: ${{ steps.restore.outputs.cache-primary-key }}
