# Fails, which notifies you, when a new release fixes a bug, breaks a case or an operator, or fails in a new way.
name: New releases

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  operators:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install nox
      - name: Look for a new regression
        run: nox -s operators -- --check
      - name: Add the new releases to the table
        if: ${{ !cancelled() }}
        run: |
          nox -s operators
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          git diff --quiet results || { git commit -m "Add new releases to the operator table" results && git push; }
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4] # the whole matrix does not fit on one runner's disk
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Make room for torch and TensorFlow
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
      - run: pip install nox
      - run: nox -s lock -- --upgrade
      - name: Compare with the committed results
        run: |
          status=0
          nox -s matrix -- --all --shard "$SHARD" --check --json > matrix.json || status=$?
          # 1 is a difference. A new column with the old verdicts is one too, but is no news.
          [ "$status" -le 1 ] || exit "$status"
          # nox exits 1 too when it fails itself, and so does a check in which nothing could run.
          count=$(jq '.changes | arrays | length' matrix.json)
          if [ -z "$count" ] || { [ "$status" -eq 1 ] && [ "$count" -eq 0 ]; }; then
            echo "The matrix was not checked." >&2
            exit 1
          fi
          jq -r '.changes[] | select(.change != "new")
                 | "- \(.change): \(.case) \(.workaround // "") in \(.image)"' matrix.json > news.md
          tee -a "$GITHUB_STEP_SUMMARY" < news.md
          [ ! -s news.md ]
