# Turns an issue that is labelled `rivals` into a draft pull request. Copy it to .github/workflows/rivals.yml.
# docs/automation.md in rivals says what to set up first.
#
# Who may trigger it: only someone with write access, by adding the label. They vouch for the issue's text as it is then.
# That text is read from the event's file, and is never part of a script.
name: rivals

on:
  issues:
    types: [labeled]

permissions: {}

jobs:
  mission:
    if: github.event.label.name == 'rivals'
    runs-on: ubuntu-latest
    timeout-minutes: 300
    concurrency: rivals-issue-${{ github.event.issue.number }}
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      # Triage access is enough to add a label, and an issue form adds one in the name of whoever fills it in.
      - name: Check who asked
        env:
          GH_TOKEN: ${{ github.token }}
          SENDER: ${{ github.event.sender.login }}
        run: |
          permission=$(gh api "repos/$GITHUB_REPOSITORY/collaborators/$SENDER/permission" --jq .permission)
          case $permission in
            admin | write) ;;
            *) echo "::error::Only someone with write access may start a mission."; exit 1 ;;
          esac

      - name: Check out
        uses: actions/checkout@v5
        with:
          fetch-depth: 0
          # Agents can read the checkout, so the token must not be stored in it.
          persist-credentials: false

      # Add your project's own toolchain here.
      - name: Install
        env:
          RIVALS_GIT_URL: ${{ vars.RIVALS_GIT_URL }}
          RIVALS_REV: ${{ vars.RIVALS_REV }}
        run: |
          cargo install --locked --git "$RIVALS_GIT_URL" --rev "$RIVALS_REV" rivals
          npm install --global @anthropic-ai/claude-code

      - name: Set up
        run: |
          git config --global user.name 'github-actions[bot]'
          git config --global user.email '41898282+github-actions[bot]@users.noreply.github.com'
          # With the earlier missions' branches in sight, this one takes a name that is free.
          git fetch --quiet . 'refs/remotes/origin/rivals/*:refs/heads/rivals/*'
          # The issue as it was labelled: its author can edit it afterwards.
          mkdir -p "${XDG_CONFIG_HOME:-$HOME/.config}/rivals"
          cat >>"${XDG_CONFIG_HOME:-$HOME/.config}/rivals/config.toml" <<'TOML'
          [tracker]
          fetch = '''jq -r '.issue | "# \(.title)\n\n\(.body // "")"' "$GITHUB_EVENT_PATH"'''
          TOML

      # This step has the model's key and no GitHub token.
      - name: Run the mission
        id: mission
        timeout-minutes: 270
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          ISSUE_URL: ${{ github.event.issue.html_url }}
        run: |
          # The runner obeys some lines of a step's output, and agents' words are in this one's.
          echo "::stop-commands::$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
          rivals run --headless --yes --budget 25 --issue "$ISSUE_URL"

      - name: Open a draft pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          rivals ship --pr --draft

      - name: Say that it needs a person
        if: failure() && steps.mission.outcome != 'skipped'
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUE_URL: ${{ github.event.issue.html_url }}
        run: |
          gh issue comment "$ISSUE_URL" --body "rivals stopped short of a pull request. Its report and its work are with the run: $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          rivals stop
          rivals report >"$RUNNER_TEMP/report.md"
          git bundle create --quiet "$RUNNER_TEMP/work.bundle" --branches='rivals/*' --glob=refs/rivals

      - name: Keep the work
        if: failure() && steps.mission.outcome != 'skipped'
        uses: actions/upload-artifact@v5
        with:
          name: rivals
          path: |
            ${{ runner.temp }}/report.md
            ${{ runner.temp }}/work.bundle
