name: crun

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  # Set these two: the git repository that you installed crun from, and its full commit hash.
  CRUN_GIT_URL: ""
  CRUN_COMMIT: ""
  # What to build besides the token double and services: any of market, signing, solana, stellar.
  CRUN_FEATURES: "FEATURES_OF_DOMAIN"

defaults:
  run:
    working-directory: FOLDER_OF_PROJECT

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: cache
        uses: actions/cache/restore@v6
        with:
          path: ~/.cargo/bin/crun
          key: crun-${{ runner.os }}-${{ env.CRUN_COMMIT }}-${{ env.CRUN_FEATURES }}
      - name: Install crun
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          if [ -z "$CRUN_GIT_URL" ] || [ -z "$CRUN_COMMIT" ]; then
            echo "::error::Set CRUN_GIT_URL and CRUN_COMMIT in .github/workflows/crun.yml"
            exit 1
          fi
          rustup toolchain install 1.100 --profile minimal
          cargo +1.100 install --locked --git "$CRUN_GIT_URL" --rev "$CRUN_COMMIT" \
            --no-default-features --features "$CRUN_FEATURES" crun-cli
      # Saved now, so that a failing scenario does not cost the next run another build.
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          path: ~/.cargo/bin/crun
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - run: crun lint
      - name: Run the packs and compare with the golden transcripts
        run: |
          crun --check --forbid-skips \
            --report junit="$RUNNER_TEMP/crun/junit.xml" \
            --report html="$RUNNER_TEMP/crun/report.html" \
            --report markdown="$RUNNER_TEMP/crun/summary.md"
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: |
          if [ -f "$RUNNER_TEMP/crun/summary.md" ]; then
            cat "$RUNNER_TEMP/crun/summary.md" >> "$GITHUB_STEP_SUMMARY"
          fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: crun-reports
          path: ${{ runner.temp }}/crun
          if-no-files-found: ignore
