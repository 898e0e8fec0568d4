# Copy to .github/workflows/ in the repository of the system that you test. See docs/gating.md.
name: Judge the change

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: judge-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: astral-sh/setup-uv@v7

      - name: Install bothways
        env:
          # Your clone's address and a commit, as git+https://HOST/OWNER/REPOSITORY@COMMIT
          SOURCE: ${{ vars.BOTHWAYS_SOURCE }}
        run: uv tool install "$SOURCE"

      - name: Answer the questions
        # Your own program. It writes a line with id, task and answer for each question.
        run: ./evals/answer > candidate.jsonl

      - name: Judge both ways
        env:
          # With a shared service, set BOTHWAYS_URL and BOTHWAYS_API_KEY in place of this.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # With exec, a cancelled job's signal reaches bothways, which then pauses the experiment.
        run: >-
          exec bothways run --baseline evals/baseline.jsonl --candidate candidate.jsonl
          --spec evals/gate.toml --budget 10
          --markdown report.md --junit report.xml --html report.html

      - name: Post the report
        if: ${{ !cancelled() && hashFiles('report.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          cat report.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$PULL_REQUEST" --body-file report.md --edit-last --create-if-none

      - name: Keep the reports
        if: ${{ !cancelled() && hashFiles('report.md') != '' }}
        uses: actions/upload-artifact@v6
        with:
          name: bothways-report
          # report.html holds the cases' texts: leave it out if those are private.
          path: report.*
