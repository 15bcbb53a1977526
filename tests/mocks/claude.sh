#!/bin/sh
# Plays the scripted crew's parts as Claude Code would report them. $1 is the crew's agent.sh.
# A part that prints a `result` event of its own gives no answer.
agent=$1
shift
[ "$*" != --version ] || exec echo '9.9.9 (Claude Code)'
export RIVALS_VERDICT="$TMPDIR/verdict.json" ARGUMENTS="$*"
rm -f "$RIVALS_VERDICT"
echo "{\"type\": \"system\", \"subtype\": \"init\", \"session_id\": \"$RIVALS_ROLE$RIVALS_ITEM\"}"
sh "$agent" || exit
[ -f "$RIVALS_VERDICT" ] || exit 0
printf '{"type": "result", "subtype": "success", "is_error": false, "total_cost_usd": 0.25, "structured_output": %s}\n' \
    "$(tr -d '\n' <"$RIVALS_VERDICT")"
