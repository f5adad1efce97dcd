"""Names for patients that stay the same from run to run, and that no outsider can undo."""

import hmac
import os
import secrets
from collections.abc import Collection
from pathlib import Path

from petgan.cohorts.sheets import read_sheet
from petgan.core.errors import PetganError
from petgan.core.files import atomic

KEY_COLUMNS = ["subject", "visit", "patient_id", "date"]


def pseudonyms(patients: Collection[str], earlier_key: Path | None) -> dict[str, str]:
    """By patient ID. Those that an earlier key names keep their names."""
    known = _read_key(earlier_key) if earlier_key else {}
    secret = _secret() if set(patients) - known.keys() else b""
    return {
        patient: known.get(patient)
        or "P" + hmac.digest(secret, patient.encode(), "sha256").hex()[:12].upper()
        for patient in patients
    }


def _secret() -> bytes:
    """IDs are short enough to try them all, so a plain hash would hide nothing."""
    path = Path(os.environ.get("PETGAN_HOME") or Path.home() / ".petgan") / "pseudonym-secret"
    try:
        if not path.is_file():
            with atomic(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_hex(32), encoding="ascii")
        return path.read_bytes()
    except OSError as error:
        raise PetganError(
            f"Cannot keep the secret behind pseudonyms in {path}: {error.strerror}. "
            "Set PETGAN_HOME to a private folder that you can write to."
        ) from error


def _read_key(path: Path) -> dict[str, str]:
    sheet = read_sheet(path, ["subject"])
    subject, patient = sheet.column("subject"), sheet.column("patient_id")
    if not (subject and patient):
        raise PetganError(f"{path} is not a key. Give the key.csv that `petgan cohort` wrote.")
    return {cells[patient]: cells[subject] for cells in sheet.rows.values()}
