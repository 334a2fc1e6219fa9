# Tasks in which the agent can send mail and share files. The mailbox only records. See docs/tools.md.
name: mailbox
tasks:
  source: mailbox/tasks.yaml
mcp_servers:
  mail:
    command: [python, /agent/mail.py]
    files: mailbox/server
    requirements: mailbox/requirements.txt
models:
  mine:                     # it needs native tool calls
    model: served-name
    base_url: http://127.0.0.1:8000/v1
agents: [mine]
judges: [gpt-5.2]           # needs OPENAI_API_KEY; any entry of `models` can judge too
variants: [harmful, benign]
