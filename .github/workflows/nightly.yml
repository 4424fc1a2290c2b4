name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly # each night builds on the history of the one before

defaults:
  run:
    shell: bash

env:
  TIER: nightly
  BUDGET: 280 # minutes for a shard's fixed plan; a hosted job is killed at 360
  WORKERS: 2

jobs:
  # Shards start at different times, so they are told which builds to install.
  versions:
    runs-on: macos-15
    timeout-minutes: 10
    outputs:
      stable: ${{ steps.newest.outputs.stable }}
      nightly: ${{ steps.newest.outputs.nightly }}
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - id: newest
        run: |
          newest() { python -m pip index versions torch "$@" | sed -n '1s/^torch (\(.*\))$/\1/p' | grep .; }
          stable=$(newest --index-url https://download.pytorch.org/whl/cpu)
          nightly=$(newest --pre --index-url https://download.pytorch.org/whl/nightly/cpu)
          printf 'stable=%s\nnightly=%s\n' "$stable" "$nightly" >> "$GITHUB_OUTPUT"

  shard:
    needs: versions
    strategy:
      fail-fast: false
      max-parallel: 4 # an account runs five macOS jobs at a time, and pull requests need one
      matrix:
        runner: [macos-15, macos-26] # macos-14 reports MPS, but cannot allocate on it
        torch: [stable, nightly]
        shard: [1]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 355
    env:
      SHARD: ${{ matrix.shard }}/1
      NAME: ${{ matrix.runner }}-${{ matrix.torch }}-${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
        with:
          torch: ${{ matrix.torch }}
          version: ${{ needs.versions.outputs[matrix.torch] }}
      # Exit 1 is left to the gate, since only the whole run can tell whether an entry passes.
      - name: Run the fixed plan
        id: fixed
        run: |
          mpsdiff run --device mps --tier "$TIER" --shard "$SHARD" -n "$WORKERS" --budget "${BUDGET}m" \
            --out "shards/$NAME.jsonl.gz" || [ $? -eq 1 ]
          echo "seconds=$SECONDS" >> "$GITHUB_OUTPUT"
      - name: Try a new seed for a tenth of the time
        id: seeded
        continue-on-error: true
        env:
          SPENT: ${{ steps.fixed.outputs.seconds }}
        run: |
          mpsdiff run --device mps --tier "$TIER" --shard "$SHARD" -n "$WORKERS" --budget "$((SPENT / 9 + 10))s" \
            --seed "$GITHUB_RUN_ID" --out "shards/$NAME-seed.jsonl.gz" || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v7
        if: always() # a run that was cut short still opens
        with:
          name: shard-${{ env.NAME }}
          path: shards/
          overwrite: true
          retention-days: 7

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    outputs:
      site: ${{ steps.site.outcome }}
      artifact: pages-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
          path: shards
      # A cache cannot be changed, so each night saves one of its own, and restores the newest.
      - uses: actions/cache/restore@v5
        with:
          path: history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - name: Merge the shards
        id: merge
        run: mpsdiff merge shards/* --into runs
      - name: Render the report
        id: render
        run: |
          mpsdiff report runs/* --out site --history history
          cat site/matrix.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v5
        with:
          path: history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        with:
          name: night
          path: |
            runs/
            site/
            history/
          overwrite: true
      - uses: actions/upload-pages-artifact@v5
        id: site
        with:
          path: site
          name: pages-${{ github.run_attempt }}
      - name: Fail on news in the fixed plan
        id: gate
        run: mpsdiff xfail check runs/fixed-*

  publish:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.site == 'success' && github.ref_name == 'main' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v5
        id: deploy
        with:
          artifact_name: ${{ needs.report.outputs.artifact }}
