"""`engrain doctor`."""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from typing import Any

from engrain.cli.shared import AsJson, embed_everything, show


def doctor(*, repair: bool = False, as_json: AsJson = False) -> None:
    """Check the store, its indexes and the models, and download missing models. Exits 1 if a check fails.

    Args:
        repair: Rebuild damaged or missing indexes, prepare damaged models again, and make missing vectors.
    """
    import engrain.operations  # noqa: F401
    from engrain.catalogue.context import Runtime
    from engrain.mirror.personal import Outage
    from engrain.settings import Settings
    from engrain.upkeep import doctor

    settings = Settings.load()
    with closing(Runtime(settings)) as runtime:
        findings = doctor.examine(runtime)
        if repair:
            doctor.repair(runtime, findings)
    if repair and findings[0].ok:
        with closing(Runtime(settings, bulk=True)) as runtime:
            embed_everything(runtime)
            findings = doctor.examine(runtime)
    # The session-start hook opens no store, and warns from this note.
    if findings[0].ok:
        Outage().remove()
    else:
        Outage().record(findings[0].detail, settings.db)
    failed = [finding for finding in findings if not finding.ok]
    show({"ok": not failed, "checks": [asdict(finding) for finding in findings]}, as_json, _lines)
    if failed:
        sys.exit(failed[0].detail)


def _lines(report: dict[str, Any]) -> Iterator[str]:
    return (f"{'ok' if check['ok'] else 'FAIL':<6}{check['check']:<10}{check['detail']}" for check in report["checks"])
