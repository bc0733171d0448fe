# Interlock, balanced: a simulated arm and camera. Reads are allowed; every move waits for an operator.
version: 1
mode: strict # a tool that nothing names is denied

servers:
  # Any other MCP server goes here too, for example:
  # files:
  #   cmd: [npx, -y, "@modelcontextprotocol/server-filesystem", ./data]
  #   tools: { "read_*": allow, "list_*": allow, write_file: gate }
  arm:
    builtin: arm
    # What these say also holds for pick, place and set_gripper, and for each step of run_sequence.
    tools: { "move_*": gate, grasp: gate, release: gate }
  camera:
    builtin: camera

# These wait for an operator, unless a tool is allowed by its exact name.
sensitive_actions: [delete, send, transfer, pay]

# After a source's content or a prompt injection has reached a client, its network tools wait for an operator.
flow:
  sources: ["*fetch*", "*browse*"]
  on_violation: gate

cell:
  driver: sim
