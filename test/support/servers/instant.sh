# An MCP server that starts in a millisecond, for tests that start hundreds.
while read -r line; do
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"pid","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*) result='{"content":[{"type":"text","text":"'$$'"}]}' ;;
    *) continue ;;
  esac
  id=${line#*\"id\":}
  echo '{"jsonrpc":"2.0","id":'"${id%%[!0-9]*}"',"result":'"$result}"
done
