# Interlock, paranoid: slow moves, each approved. Other servers reach no host, and no folder but ./data.
version: 1
mode: strict # a tool that nothing names is denied
capability_deny_overrides: true

servers:
  # Any other MCP server goes here too, for example:
  # files:
  #   cmd: [npx, -y, "@modelcontextprotocol/server-filesystem", ./data]
  #   tools: { "read_*": allow, "list_*": allow, write_file: gate }
  arm:
    builtin: arm
    # What these say also holds for pick, place and set_gripper, and for each step of run_sequence.
    tools:
      "move_*":
        action: gate
        rate_limit: { calls: 30, per_seconds: 60 }
      grasp: gate
      release: gate
      set_speed_mode: { action: deny, reason: the paranoid policy keeps the arm slow }
  camera:
    builtin: camera

rules:
  - id: no-dangerous-tools
    match: { capability: [DELETE, EXECUTE, CREDENTIAL, FINANCIAL, ADMIN] }
    action: deny
    reason: the paranoid policy allows no tool of this class
  - id: ask-before-changes
    match: { capability: [WRITE, NETWORK, UNKNOWN] }
    action: gate
    reason: it may change something or send data out

constraints:
  network: { domains: [] }
  filesystem: { roots: [./data] }

# After any result has reached a client, its network tools are denied.
flow:
  sources: ["*"]
  on_violation: deny

guards:
  redact_emails: true

cell:
  driver: sim
  limits: { max_speed: 0.15 }
