name: fixedin
description: >-
  Finds the release that broke a failed test command, or checks a lab's matrix, and writes the
  answer to the job summary.

inputs:
  test-command:
    description: >-
      The command that failed, such as `pytest -x`, for `fixedin why`. Without it, the action runs
      `fixedin matrix --check`.
    default: ""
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
        "$PYTHON" -I -m venv "$RUNNER_TEMP/fixedin-venv"
        "$RUNNER_TEMP/fixedin-venv/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - id: restore
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/fixedin-cache
        # A saved cache cannot change, so each run saves its own and restores the newest.
        key: fixedin-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-key }}-run-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: fixedin-${{ runner.arch }}-${{ github.job }}-${{ inputs.cache-key }}-run-
    - id: answer
      name: Run fixedin
      shell: bash
      env:
        FIXEDIN_CACHE: ${{ runner.temp }}/fixedin-cache
        INPUT_TEST_COMMAND: ${{ inputs.test-command }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: exec "$RUNNER_TEMP/fixedin-venv/bin/python" -P -m fixedin.github_action
    # The cache is saved after a difference too, which actions/cache alone would not do.
    - id: prune
      name: Prune the cache
      if: ${{ !cancelled() && steps.restore.outcome == 'success' }}
      shell: bash
      env:
        FIXEDIN_CACHE: ${{ runner.temp }}/fixedin-cache
        INPUT_CACHE_SIZE: ${{ inputs.cache-size }}
      run: |
        "$RUNNER_TEMP/fixedin-venv/bin/python" -P -m fixedin cache --prune="$INPUT_CACHE_SIZE"
    - if: ${{ !cancelled() && steps.prune.outcome == 'success' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/fixedin-cache
        key: ${{ steps.restore.outputs.cache-primary-key }}
