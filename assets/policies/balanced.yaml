# Interlock, balanced: a simulated arm and camera. Routine work runs; every move waits for an operator.
version: 1
# A tool that nothing names runs if it only reads, edits local data, or browses a trusted host. Any other asks.
mode: ask
trusted_hosts: [localhost, "*.localhost", 127.0.0.1, "::1"]

servers:
  # Any other MCP server goes here too, for example:
  # files:
  #   cmd: [npx, -y, "@modelcontextprotocol/server-filesystem", ./data]
  #   tools: { move_file: gate } # optional: allow, gate or deny
  arm:
    builtin: arm
    # What these say also holds for pick, place and set_gripper, and for each step of run_sequence.
    tools: { "move_*": gate, grasp: gate, release: gate }
  camera:
    builtin: camera

# These wait for an operator, unless a tool is allowed by its exact name.
sensitive_actions: [delete, send, transfer, pay]

# After content from outside or a prompt injection has reached a client, whatever could send data out waits for an operator.
flow:
  sources: ["*issue*", "*pull_request*"]
  source_classes: [NETWORK]
  sink_classes: [NETWORK, EXECUTE]
  on_violation: gate

cell:
  driver: sim
