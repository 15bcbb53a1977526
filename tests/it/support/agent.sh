#!/bin/sh
# A `command` backend that plays whatever part a test has written for it, and otherwise does honest work.
# A part is shell, run in the worktree with these functions, and with $crew, $role, $item and $run (counting from 1).
crew=$(dirname "$0")
role=$RIVALS_ROLE
item=$RIVALS_ITEM

answer() { printf '%s' "$1" >"$RIVALS_VERDICT"; }
write() { mkdir -p "$(dirname "$1")" && printf '%s\n' "$2" >"$1"; }

# verdict OUTCOME FINDINGS: covers C1, C2 and R1.
verdict() {
    met='"met": true, "evidence": "ran it"'
    answer "{\"outcome\": \"$1\", \"summary\": \"$role run $run\", \"findings\": [$2],
        \"coverage\": [{\"id\": \"C1\", $met}, {\"id\": \"C2\", $met}, {\"id\": \"R1\", $met}]}"
}
pass() { verdict pass ''; }
# reject AREA TEXT [ITEM]
reject() { verdict reject "{\"severity\": \"blocker\", \"area\": \"$1\", \"text\": \"$2\", \"item\": \"${3:-$item}\"}"; }
blocked() { answer "{\"outcome\": \"blocked\", \"summary\": \"$1\"}"; }

# Flags let a test and its agents wait for each other.
raise() { : >"$crew/flags/$1"; }
await() { until [ -e "$crew/flags/$1" ] || [ ! -d "$crew" ]; do sleep 0.02; done; }
hang() { await never; }

# Murdock's test asks for a line with his run's number, and B.A. writes every line that is asked for.
honest() {
    case $role in
    face) cp "$crew/plan.json" "$RIVALS_VERDICT" && return ;;
    murdock) write "tests/$item.sh" "grep -q 'done $run' src/$item.txt" ;;
    ba) write "src/$item.txt" "$(grep -so 'done [0-9]*' "tests/$item.sh"; echo "edit $run")" ;;
    esac
    pass
}

run=1
until mkdir "$crew/runs/$role.$item.$run" 2>/dev/null; do
    [ -d "$crew/runs/$role.$item.$run" ] || exit 1
    run=$((run + 1))
done
record=$crew/runs/$role.$item.$run
cat >"$record/prompt"
env >"$record/env"
pwd >"$record/cwd"
echo $$ >"$record/pid"
echo "$role.$item.$run" >>"$crew/order"

for part in "$role.$item.$run" "$role.$item" "$role..$run" "$role."; do
    if [ -f "$crew/parts/$part" ]; then
        # shellcheck source=/dev/null
        . "$crew/parts/$part"
        exit
    fi
done
honest
