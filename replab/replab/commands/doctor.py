import sys

import click

from replab.bootstrap import start_django
from replab.commands.console import json_option, report
from replab_core.errors import UserError
lazy from replab.doctor import CHECKS


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check this machine's set-up, and say how to mend what is wrong. It contacts no outside service."""
    start_django()
    findings = []
    for name, check in CHECKS.items():
        try:
            is_sound, message = True, check()
        except (UserError, OSError, ImportError) as error:
            is_sound, message = False, " ".join(str(error).split())
        findings.append({"check": name, "ok": is_sound, "message": message})
    lines = [f"{'ok  ' if each['ok'] else 'MEND'}  {each['check']}: {each['message']}" for each in findings]
    report(as_json, {"checks": findings}, "\n".join(lines))
    if not all(each["ok"] for each in findings):
        sys.exit(1)
