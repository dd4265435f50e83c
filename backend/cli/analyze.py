"""`mambo analyze`: what a dance would follow in a song."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..audio.segments import AudioSegment
from ..files import check_input_file
from .arguments import AddCommand


def add_analyze_command(add_command: AddCommand) -> None:
    parser = add_command("analyze", help="print a song's tempo, bars, sections and accents")
    parser.add_argument("song", type=Path, help="an audio file")
    parser.add_argument("--json", action="store_true", help="print JSON, with every beat")
    parser.set_defaults(run=_print_analysis)


def _print_analysis(arguments: Namespace) -> None:
    from ..pipeline.audio_cache import load_audio

    check_input_file(arguments.song)
    audio = load_audio((AudioSegment(str(arguments.song)),))
    from ..dance.report import describe_song
    from ..dance.song import analyze_song

    report = describe_song(audio.analyze(analyze_song))
    print(json.dumps(report) if arguments.json else _format_report(report))


def _format_time(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _format_report(report: dict[str, Any]) -> str:
    lines = [
        f"{report['bpm']:g} BPM, {report['metre']} beats to a bar, {len(report['downbeats'])} bars",
        *(
            f"{_format_time(section['start'])}  {section['name']}, {section['bars']} bars"
            for section in report["sections"]
        ),
    ]
    times = {
        "Breaks": [start for start, _ in report["breaks"]],
        "Drops": report["drops"],
        "Accents": report["accents"],
    }
    lines += [f"{kind}: {', '.join(map(_format_time, times[kind])) or 'none'}" for kind in times]
    return "\n".join(lines)
