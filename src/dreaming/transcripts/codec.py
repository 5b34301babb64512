"""Dreaming's own form of a transcript: what the store keeps and what a client sends."""

from datetime import datetime
from typing import Any

import orjson
import zstandard

from dreaming.errors import BadInput
from dreaming.transcripts.model import Action, Call, Role, Transcript, Turn

VERSION_KEY = "dreaming_transcript"
_VERSION = 1


def encode(transcript: Transcript) -> bytes:
    return zstandard.compress(orjson.dumps(to_payload(transcript)))


def decode(data: bytes) -> Transcript:
    try:
        return from_payload(orjson.loads(zstandard.decompress(data)))
    except (zstandard.ZstdError, orjson.JSONDecodeError) as error:
        raise BadInput(f"the stored transcript is damaged: {error}") from error


def to_payload(transcript: Transcript) -> dict[str, Any]:
    return {
        VERSION_KEY: _VERSION,
        "id": transcript.id,
        "format": transcript.format,
        "named": transcript.named,
        "agent": transcript.agent,
        "cwd": transcript.cwd,
        "git_remote": transcript.git_remote,
        "branch": transcript.branch,
        "parent": transcript.parent,
        "warnings": list(transcript.warnings),
        "turns": [_turn_payload(turn) for turn in transcript.turns],
    }


def _turn_payload(turn: Turn) -> dict[str, Any]:
    payload: dict[str, Any] = {"role": turn.role.value, "text": turn.text}
    if turn.at:
        payload["at"] = turn.at.isoformat()
    if turn.call:
        payload["call"] = {"name": turn.call.name, "action": turn.call.action.value, "input": turn.call.input}
        payload["call"] |= {"escalated": True} if turn.call.escalated else {}
    if turn.failed:
        payload["failed"] = True
    if turn.automated:
        payload["automated"] = True
    if turn.offset:
        payload["offset"] = turn.offset
    return payload


def from_payload(payload: dict[str, Any]) -> Transcript:
    """Checks the shape only. What comes from outside goes through `read_payload`, which also redacts."""
    try:
        if payload[VERSION_KEY] != _VERSION:
            raise BadInput("the transcript was written by another version of Dreaming; upgrade this one")
        return Transcript(
            id=_text(payload["id"]),
            format=_text(payload["format"]),
            turns=tuple(map(_turn, payload["turns"])),
            named=bool(payload.get("named", True)),
            agent=_text(payload.get("agent") or "") or None,
            cwd=_text(payload.get("cwd") or "") or None,
            git_remote=_text(payload.get("git_remote") or "") or None,
            warnings=tuple(map(_text, payload.get("warnings", ()))),
            branch=_text(payload.get("branch") or "") or None,
            parent=_text(payload.get("parent") or "") or None,
        )
    except (KeyError, TypeError, ValueError) as error:
        raise BadInput(f"a field of the transcript is missing or wrong ({type(error).__name__})") from error


def _turn(payload: dict[str, Any]) -> Turn:
    role, at, call = Role(payload["role"]), payload.get("at"), payload.get("call")
    return Turn(
        role,
        _text(payload["text"]),
        datetime.fromisoformat(at) if at else None,
        _call(call) if call else None,
        bool(payload.get("failed")),
        bool(payload.get("automated")),
        _offset(payload.get("offset")),
    )


def _call(payload: dict[str, Any]) -> Call:
    name, action = _text(payload["name"]), Action(payload["action"])
    return Call(name, action, _text(payload["input"]), bool(payload.get("escalated")))


def _offset(minutes: object) -> int | None:
    if minutes is not None and (type(minutes) is not int or abs(minutes) >= 24 * 60):
        raise ValueError
    return minutes or None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value
