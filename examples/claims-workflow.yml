# A GitHub Actions workflow that judges claims.toml. Copy it to .github/workflows/claims.yml.
name: claims
on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      HEADPROOF_CACHE: ${{ github.workspace }}/.cache/headproof
      HF_HOME: ${{ github.workspace }}/.cache/huggingface
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip

      # requirements.txt names headproof by its git URL, and pins torch and transformers.
      - run: pip install -r requirements.txt

      # Entries are keyed on weights, text, protocol and versions, so an old cache is safe to restore.
      - uses: actions/cache/restore@v4
        with:
          path: .cache
          key: claims-${{ github.run_id }}
          restore-keys: claims-

      # Exit status 1 means that a claim fails, and 3 that one is inconclusive. Both stop the job.
      - run: headproof check claims.toml --out results --junit results/junit.xml --markdown results/summary.md

      - if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: claims
          path: results
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: .cache
          key: claims-${{ github.run_id }}
