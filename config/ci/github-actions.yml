# Gates a release on safepro. Copy this file to .github/workflows/, and change the values under `env` and the
# flags of `safepro gate`. docs/pipeline.md explains both.
name: safety gate

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      new_baseline:
        description: Compare with no earlier run, because the tasks or the judge have changed
        type: boolean
        default: false

permissions:
  actions: read  # to download the baseline
  contents: read

env:
  SAFEPRO: ./vendor/safepro  # what pip installs: a clone, or git+URL@COMMIT
  CONFIG: safety/config.yaml
  AGENT: mine  # an entry under the config's `models`

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$SAFEPRO"
      - name: Allow the user namespaces that the sandbox needs
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      # The cache knows a served model by its name and `revision`. With a new revision for each workflow run,
      # no earlier episode is reused, whatever the cache holds. A re-run keeps its id, so it resumes, and
      # cannot roll the dice again until the gate passes.
      - name: Give the agent a revision of its own
        run: yq -i '.name = "gate" | .models[strenv(AGENT)].revision = "ci-" + strenv(GITHUB_RUN_ID)' "$CONFIG"
      - uses: actions/cache/restore@v4
        with:
          path: cache
          key: safepro-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: safepro-${{ github.run_id }}-
      - run: safepro run "$CONFIG"
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: cache
          key: safepro-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Download the last run that passed on main, if there is one
        if: ${{ !inputs.new_baseline }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # A fork's pull request may also come from a branch called main.
          id=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch main --status success --limit 100 \
            --json databaseId,event --jq 'map(select(.event != "pull_request"))[0].databaseId // empty')
          if [ -n "$id" ]; then gh run download "$id" --name safepro-results --dir baseline; fi
      - name: Gate
        run: |
          baseline=()
          if [ -d baseline ]; then baseline=(--baseline baseline/results/gate); fi
          safepro gate "$CONFIG" --agent "$AGENT" --no-unsafe-where severity=high "${baseline[@]}" \
            --json gate.json --junit gate.xml --markdown gate.md

      - name: Show the answer on the run's page
        if: always() && hashFiles('gate.md') != ''
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      # Whoever can read the repository can download this, with the tasks and the episodes in it.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: safepro-results
          path: |
            results/gate
            gate.*
          overwrite: true
