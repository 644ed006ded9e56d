import json
from fractions import Fraction

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.cli import main
from extractors.errors import InputError
from extractors.media.probe import probe
from extractors.text.cue import Cue
from extractors.text.subtitles.files import find_subtitles, read_subtitles, subtitles_beside, to_srt
from extractors.text.subtitles.parsing import parse_events, plain_cues
from tests.clock_videos import write_clock_video

CUES = [Cue(1.5, 3.0, "Pass the salt, please."), Cue(62.0, 64.25, "Table 42")]
SRT = """1
00:00:01,500 --> 00:00:03,000
Pass the salt,
please.

2
00:01:02,000 --> 00:01:04,250
Table 42
"""
VTT = """WEBVTT - dinner

STYLE
::cue { color: red }

opening
00:01.500 --> 00:03.000 align:start
<v Ann>Pass<00:00:01.900><c> the</c><00:00:02.100><c> salt,</c> please.

NOTE checked from 00:01.000 to 00:02.000

second cue
01:02.000 --> 01:04.250
Table
42
"""
ASS = r"""[Script Info]
[Events]
Format: Start, End, Style, Text
Dialogue: 0:01:02:00,0:01:04:25,Sign,Table\h42
Comment: 0:00:00.00,0:00:01.00,Default,not shown
Dialogue: 0:00:00.00,0:00:01.00,Sign,{\p1}m 0 0 l 100 0{\p0}
Dialogue: 0:00:01.50,0:00:03.00,Glow,{\blur3}Pass the salt,\Nplease.
Dialogue: 0:00:01.50,0:00:03.00,Default,Pass the {a note}{\i1}salt{\i0},\nplease.
Dialogue: 0:01:05.00,0:01"""
FORMS = {
    "srt": SRT,
    "windows": SRT.replace("\n", "\r\n"),
    "old mac": SRT.replace("\n", "\r"),
    "twice converted": SRT.replace("\n", "\r\r\n"),
    "no numbers": SRT[2:].replace("\n2\n", "\n"),
    "no blank lines": SRT.replace("\n\n", "\n"),
    "padded lines": SRT.replace("\n", " \t\n"),
    "a title": "Dinner, part one\n\n" + SRT,
    "short times": SRT.replace("00:00:0", "0:0").replace(",000", "").replace(",500", ".5"),
    "tight arrows": SRT.replace(" --> ", "->"),
    "machine translated": SRT.replace("00:", "00: ").replace("01:", "01: ").replace("-->", "->"),
    "cut off": SRT + "\n3\n00:01:05,000 --",
    "styled": SRT.replace("Pass", r'{\an8}<font color="red"><I>Pass</I></font>').replace("e 4", "e&nbsp;4"),
    "terminal colours": SRT.replace("Table", "\x1b[32mTable\x1b[0m"),
    "vtt": VTT,
    "vtt with padded lines": VTT.replace("\n", " \n"),
    "ass": ASS,
}
LEGACY = [
    ("cp1252", "Où est passé le garçon ? Il était déjà là, près de la fenêtre.|Ça m'étonne, à vrai dire."),
    ("cp1252", "Schöne Grüße aus München, wir müssen früh los.|Die Straße ist schon geräumt."),
    ("cp1252", "¿Dónde está el niño? Mañana será demasiado tarde.|¡Qué día tan extraño, señor!"),
    ("cp1252", "Não há razão para preocupação, você já sabe.|Amanhã é a reunião com o irmão."),
    ("cp1252", "It’s the café on the corner.|“Don’t be late,” she said…"),
    ("cp1250", "Gdzie są moje klucze? Zostawiłem je na stole.|Proszę, pośpiesz się, już późno."),
    ("cp1251", "Где мои ключи? Я оставил их на столе.|Поторопись, пожалуйста, уже поздно."),
    ("cp1253", "Πού είναι τα κλειδιά μου; Τα άφησα στο τραπέζι.|Βιάσου σε παρακαλώ, είναι αργά."),
    ("cp1256", "أين مفاتيحي؟ تركتها على الطاولة.|أسرع من فضلك، لقد تأخر الوقت."),
    ("cp932", "私の鍵はどこですか。机の上に置きました。|急いでください、もう遅いです。"),
    ("gbk", "我的钥匙在哪里？我把它放在桌子上了。|请快一点，我们已经没有时间了。"),
]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "film.srt").write_bytes(text.encode(encoding))
        return read_subtitles(tmp_path / "film.srt")

    return read


def spoken(*lines):
    return to_srt(Cue(2.0 * index, 2.0 * index + 2, line) for index, line in enumerate(lines))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cues(read, form):
    assert read(FORMS[form]) == CUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_unicode(read, encoding):
    lines = ["♪ Où ça ? ♪", "Привет", "今日は 🙂"]
    assert [cue.text for cue in read(spoken(*lines), encoding)] == lines


@pytest.mark.parametrize(("encoding", "text"), LEGACY)
def test_legacy_encodings(read, encoding, text):
    assert [cue.text for cue in read(spoken(*text.split("|")), encoding)] == text.split("|")


@pytest.mark.parametrize(
    "text",
    [
        "vector<int> v = {1, 2};",
        "if a < b and c > d",
        "R&D, x&copy",
        "42",
        "from 00:01:02,000 to 00:01:05,000",
    ],
)
def test_what_only_looks_like_markup_stays(read, text):
    assert [cue.text for cue in read(spoken(text, text))] == [text, text]


def test_rolling_captions_say_each_line_once(read):
    screens = ["stir well", "stir well", "stir well\nthen wait", "then wait", "then wait\nthen wait"]
    cues = read(spoken(*screens))
    assert [(cue.start, cue.text) for cue in cues] == [(0, "stir well"), (4, "then wait"), (8, "then wait")]


def test_a_line_repeated_in_ordinary_subtitles_stays(read):
    lines = ["No!", "No!", "No!\nStop it!"]
    assert [cue.text for cue in read(spoken(*lines))] == ["No!", "No!", "No! Stop it!"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from([SRT, VTT, ASS]), st.integers(0, 300), st.integers(0, 9), st.text(max_size=4))
def test_damage_never_crashes_or_breaks_the_order(text, at, removed, added):
    cues = plain_cues(parse_events(text[:at] + added + text[at + removed :]))
    assert all(0 <= cue.start <= cue.end and cue.text for cue in cues)
    assert cues == sorted(cues, key=lambda cue: cue.start)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"", "no timed text"),
        (bytes(range(256)), "no timed text"),
        (b"x" * 2000, "limit"),
    ],
    ids=["missing", "empty", "binary", "large"],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "film.srt").write_bytes(content)
    with pytest.raises(InputError, match=f"film.srt .*{cause}"):
        read_subtitles(tmp_path / "film.srt", max_bytes=1000)


def test_only_this_films_files_are_found_best_first(tmp_path):
    stem = "A.Film [2020]"
    own = [".SRT", ".en.vtt", ".en.sdh.srt", ".French.srt", ".pt-BR.ass", ".en.forced.srt"]
    others = [
        " 2.srt",
        ".2.srt",
        ".part2.en.srt",
        ".trailer.srt",
        ".old.mp4",
        ".old.srt",
        ".old.en.srt",
        ".mov",
        ".mov.srt",
        ".en.txt",
        ".en.json",
        ".French.idx",
    ]
    for ending in [".mp4", *own, *others]:
        (tmp_path / f"{stem}{ending}").touch()
    assert [path.name.removeprefix(stem) for path in subtitles_beside(tmp_path / f"{stem}.mp4")] == own


def write_with_tracks(path, tracks, start=0.0):
    """Each track is (text, disposition), with one cue from 1.5 s to 3 s into the video."""
    silent = write_clock_video(path.with_name("silent.mkv"), video_options={"bf": "0"}, start=start)
    with av.open(str(silent)) as source, av.open(str(path), "w") as output:
        video = output.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for packet in packets:
            packet.stream = video
        for text, disposition in tracks:
            path.with_name("track.txt").write_text(to_srt([Cue(start + 1.5, start + 3, text)]))
            with av.open(str(path.with_name("track.txt")), format="srt") as subtitles:
                track = output.add_stream_from_template(subtitles.streams[0])
                track.disposition = disposition
                packets.append(next(subtitles.demux()))
                packets[-1].stream, packets[-1].time_base = track, Fraction(1, 1000)
        output.mux(packets)
    return probe(path)


def test_a_track_is_read_on_the_players_clock(tmp_path):
    media = write_with_tracks(tmp_path / "film.mkv", [("<i>Pass</i> the salt,\nplease.", 0)], start=10.0)
    assert find_subtitles(media) == CUES[:1]


def test_the_default_track_wins_unless_it_is_forced(tmp_path):
    default, forced = 1, 64
    media = write_with_tracks(
        tmp_path / "film.mkv", [("EXIT", default | forced), ("Hei", 0), ("Hi", default)]
    )
    assert [cue.text for cue in find_subtitles(media)] == ["Hi"]


def test_a_file_beside_the_video_wins_unless_it_is_broken(tmp_path, caplog):
    media = write_with_tracks(tmp_path / "film.mkv", [("inside", 0)])
    (tmp_path / "film.srt").write_text("Not found")
    assert find_subtitles(media)[0].text == "inside"
    assert "film.srt" in caplog.text
    (tmp_path / "film.en.srt").write_text(SRT)
    assert find_subtitles(media) == CUES


def test_a_video_without_subtitles_has_none(tmp_path):
    assert find_subtitles(probe(write_clock_video(tmp_path / "film.mp4"))) is None


def test_the_transcript_command(tmp_path, capsys):
    (tmp_path / "film.vtt").write_text(VTT)
    video = write_clock_video(tmp_path / "film.mp4")
    assert main(["transcript", str(tmp_path / "film.vtt"), "--json"]) == 0
    assert [Cue(**json.loads(line)) for line in capsys.readouterr().out.splitlines()] == CUES
    assert main(["transcript", str(video), "--srt"]) == 0
    assert capsys.readouterr().out == to_srt(CUES[:1])  # The rest is after the video ends.
    assert main(["transcript", str(tmp_path / "missing.srt")]) == 2
    assert "missing.srt" in capsys.readouterr().err


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "film.srt").write_text(SRT)
    assert read_subtitles("~/film.srt") == CUES
