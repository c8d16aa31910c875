"""The logic of action.yml, the GitHub Action. docs/github-action.md is its manual."""
