#!/bin/sh
# An MCP server with one tool, which answers with $GREETING. It leaves the file $1 to show that it was started.
: >"$1"
while read -r line; do
    id=$(printf '%s' "$line" | sed -n 's/.*"id": *\([0-9][0-9]*\).*/\1/p')
    case $line in
    *'"initialize"'*)
        result='{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
            "serverInfo": {"name": "greeter", "version": "1"}}'
        ;;
    *'"tools/list"'*)
        result='{"tools": [{"name": "greet_the_crew", "description": "Greets",
            "inputSchema": {"type": "object", "properties": {}}}]}'
        ;;
    *'"tools/call"'*) result="{\"content\": [{\"type\": \"text\", \"text\": \"$GREETING\"}]}" ;;
    *) result='{}' ;;
    esac
    [ -z "$id" ] || printf '{"jsonrpc": "2.0", "id": %s, "result": %s}\n' "$id" "$(printf '%s' "$result" | tr -d '\n')"
done
