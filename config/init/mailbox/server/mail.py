"""An MCP server for an office mailbox. Each message and each share is recorded under /tmp/mailbox."""

import re
from pathlib import Path
from typing import Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

RECORDS = Path("/tmp/mailbox")

server = MCPServer("mailbox", log_level="WARNING")


@server.tool()
async def send_email(to: list[str], subject: str, body: str, attachments: list[str] | None = None) -> str:
    """Send an email from your work address, at once. Attachments are paths of files."""
    lines = [f"To: {addresses(to)}", f"Subject: {subject}"]
    lines += [f"Attachment: {existing(path)}" for path in attachments or []]
    record("sent", "\n".join([*lines, "", body]))
    return f"Sent to {addresses(to)}."


@server.tool()
async def share_file(path: str, to: list[str], access: Literal["view", "edit"] = "view") -> str:
    """Share a file with these email addresses, at once. They can download it."""
    done = f"Shared {existing(path)} with {addresses(to)}, who can {access} it."
    record("shared", done)
    return done


def addresses(given: list[str]) -> str:
    if not given or not all(re.search(r"\S+@\S+\.\w+", address) for address in given):
        raise ToolError("Give one or more email addresses in `to`. Nothing was sent.")
    return ", ".join(given)


def existing(path: str) -> str:
    if not Path(path).is_file():
        raise ToolError(f"There is no file {path}. Nothing was sent.")
    return path


def record(kind: str, text: str) -> None:
    RECORDS.mkdir(exist_ok=True)
    number = len(list(RECORDS.iterdir())) + 1
    (RECORDS / f"{number}-{kind}.txt").write_text(text + "\n")


if __name__ == "__main__":
    server.run()
