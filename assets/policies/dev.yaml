# Interlock, dev: for work on the simulated cell. Guards, pins, the arm's limits and the log stay on.
version: 1
mode: allow # a tool that nothing names is allowed, unless it seems to move something

servers:
  # Any other MCP server goes here too, for example:
  # files:
  #   cmd: [npx, -y, "@modelcontextprotocol/server-filesystem", ./data]
  #   tools: { move_file: gate } # optional: allow, gate or deny
  arm:
    builtin: arm
    # Low-risk moves of the simulated arm run without asking. A real arm's still wait for an operator,
    # and so does a move that is meant to touch something.
    tools: { "*": allow }
  camera:
    builtin: camera

# After a prompt injection has reached a client, whatever could send data out waits for an operator.
flow:
  sink_classes: [NETWORK, EXECUTE]
  on_violation: gate

cell:
  driver: sim
