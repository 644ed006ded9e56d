"""The shipped PEARL, through Finder."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from assets import EXAMPLE_LABELS, EXAMPLE_VIDEO
from extractors.errors import InputError
from extractors.text.cue import Cue
from extractors.text.subtitles.files import to_srt
from grounding.evaluation.labels import read_labels
from grounding.spans import iou
from grounding.training.recipe import read_recipe
from grounding.training.train import train
from tests.toy_data import write_lines
from tests.videos import QUERIES, photo, write_video

FORMAT_1 = Path(__file__).parents[2] / "released" / "format_1" / "fine_tuned_pearl.safetensors"
LANGUAGES = {
    "en": [
        "Good morning, and welcome to the programme.",
        "It will rain heavily in the north tomorrow.",
        "The football team won the final by three goals.",
        "If the parcel is damaged, we will give your money back.",
        "Boil the potatoes for twenty minutes.",
        "The last train leaves from platform nine.",
    ],
    "de": [
        "Guten Morgen und willkommen zur Sendung.",
        "Morgen regnet es im Norden stark.",
        "Die Fußballmannschaft gewann das Finale mit drei Toren.",
        "Wenn das Paket beschädigt ist, erstatten wir Ihr Geld.",
        "Kochen Sie die Kartoffeln zwanzig Minuten lang.",
        "Der letzte Zug fährt von Gleis neun ab.",
    ],
    "ru": [
        "Доброе утро, вы смотрите нашу программу.",
        "Завтра на севере пройдут сильные дожди.",
        "Футбольная команда выиграла финал, забив три гола.",
        "Если посылка повреждена, мы вернём вам деньги.",
        "Варите картофель двадцать минут.",
        "Последний поезд отправляется с девятой платформы.",
    ],
    "zh": [
        "早上好，欢迎收看本节目。",
        "明天北部将有大雨。",
        "足球队以三个进球赢得了决赛。",
        "如果包裹损坏，我们会给您退款。",
        "把土豆煮二十分钟。",
        "末班火车从九号站台出发。",
    ],
    "ar": [
        "صباح الخير وأهلا بكم في البرنامج.",
        "ستهطل أمطار غزيرة في الشمال غدا.",
        "فاز فريق كرة القدم بالنهائي بثلاثة أهداف.",
        "إذا كان الطرد تالفا فسنعيد إليك نقودك.",
        "اسلق البطاطس لمدة عشرين دقيقة.",
        "يغادر آخر قطار من الرصيف التاسع.",
    ],
}
SUBJECTS = {
    "garden": "tomatoes, compost, seedlings, the greenhouse, weeds, watering cans, the soil, rose bushes",
    "money": "mortgages, interest rates, savings, the pension, taxes, index funds, the bank, monthly budgets",
    "music": "guitars, chords, the drummer, melodies, the orchestra, pianos, rehearsals, new songs",
    "health": "vaccines, blood pressure, the doctor, vitamins, headaches, the hospital, allergies, surgery",
    "travel": "passports, cheap flights, the hotel, luggage, visas, the airport, ferries, city tours",
}
REMARKS = (
    "I have thought a lot about {} and {}.",
    "People often forget that {} can depend on {}.",
    "We started with {} before moving to {}.",
    "My advice on {} also holds for {}.",
)


def spaced(lines, every=8.0):
    return [Cue(every * n + 2, every * n + 6, line) for n, line in enumerate(lines)]


def chat(subject, start, seconds):
    rng, things = random.Random(start), SUBJECTS[subject].split(", ")
    times = range(start, start + seconds, 5)
    return [Cue(time, time + 4.8, rng.choice(REMARKS).format(*rng.sample(things, 2))) for time in times]


def overlap(answer, start, end):
    return iou((answer.moments[0].start, answer.moments[0].end), (start, end))


@pytest.fixture(scope="module")
def two_hours(finder):
    """Small talk, but for five minutes on health, a line about a flight and an ordinary one said once."""
    small_talk = [subject for subject in SUBJECTS if subject != "health"] * 6
    small_talk[15] = "health"
    cues = [cue for n, subject in enumerate(small_talk) for cue in chat(subject, 300 * n, 300)]
    cues[500] = Cue(2500.4, 2503.1, "Okonkwo's flight 4417 was diverted to Reykjavik.")
    cues[380] = Cue(1900, 1904.8, "People often forget to pay the bank before taxes and savings.")
    with finder.open(subtitles=cues) as video:
        yield video


@pytest.mark.parametrize(
    "query",
    [
        "Okonkwo's flight 4417 was diverted to Reykjavik.",
        "diverted to reykjavik",
        'he says "flight 4417 was diverted"',
        "flight 4417",
    ],
)
def test_a_quoted_line_finds_its_own_cue_in_two_hours(two_hours, query):
    answer = two_hours.find(query)
    assert answer.found
    assert overlap(answer, 2500.4, 2503.1) > 0.9
    assert "Okonkwo" in answer.moments[0].quote


@pytest.mark.parametrize("query", ["the bank before taxes", "before taxes and"])
def test_a_few_common_words_that_are_said_once_find_their_line(two_hours, query):
    assert overlap(two_hours.find(query), 1900, 1904.8) > 0.9


def test_a_title_finds_its_section(two_hours):
    answer = two_hours.find("Doctors, hospitals and staying healthy")
    assert answer.found
    assert overlap(answer, 4500, 4800) > 0.5
    spans = np.array([(moment.start, moment.end) for moment in answer.moments])
    assert not np.triu(iou(spans[:, None], spans[None]), 1).any()


def test_what_is_never_said_is_not_found_and_stays_cold(two_hours):
    answer = two_hours.find("how volcanoes erupt under glaciers")
    assert not answer.found
    assert max(answer.heatmap.scores) < 0.3 < max(two_hours.find("flight 4417").heatmap.scores)


@pytest.mark.parametrize("language", LANGUAGES)
def test_queries_and_subtitles_in_several_languages(finder, language):
    with finder.open(subtitles=spaced(LANGUAGES[language])) as video:
        for query in (LANGUAGES[language][3], LANGUAGES["de"][3], "refunds for broken packages"):
            answer = video.find(query)
            assert answer.found, query
            assert overlap(answer, 26, 30) > 0.7, query
            assert answer.moments[0].quote == LANGUAGES[language][3]


@pytest.fixture(scope="module")
def both(finder, tmp_path_factory):
    """The cat comes at 8 s and 32 s; the line about the train, at 18 s and 34 s."""
    scenes = ["coffee", "chelsea", "rocket", "coins", "chelsea", "brick"]
    path = write_video(tmp_path_factory.mktemp("both") / "both.mp4", [(scene, 8) for scene in scenes])
    with finder.open(path, subtitles=spaced([LANGUAGES["en"][n] for n in (0, 1, 5, 3, 5, 4)])) as video:
        yield video


@pytest.mark.parametrize("model", ["auto", "pearl"])
def test_one_video_answers_for_its_picture_its_words_and_both(both, model):
    seen = both.find(QUERIES["rocket"], model=model)
    said = both.find("Boil the potatoes for twenty minutes", model=model)
    together = both.find('a cat while someone says "the last train leaves from platform nine"', model=model)
    assert overlap(seen, 16, 24) > 0.8
    assert overlap(said, 42, 46) > 0.8
    assert overlap(together, 32, 40) >= 0.5
    assert seen.model == {"auto": "GMU", "pearl": "PEARL"}[model]
    assert said.model == "PEARL"
    assert max(said.lanes["said"].scores) > 0.8 > 0.4 > max(seen.lanes["said"].scores)
    assert max(seen.lanes["seen"].scores) > 0.5 > max(said.lanes["seen"].scores)


@pytest.fixture(scope="module")
def example(finder):
    with finder.open(EXAMPLE_VIDEO) as video:
        assert video.cues
        yield video


@pytest.mark.parametrize("label", read_labels(EXAMPLE_LABELS)[0], ids=lambda label: label.query)
def test_the_example_answers_its_own_labels(example, label):
    answer = example.find(label.query)
    assert answer.found or label.query == "a man in a dark coat"  # That one is only the first guess.
    assert overlap(answer, *label.windows[0]) >= 0.5


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("where they talk about coffee", 0, 7),
        ("a cat after its bath", 7, 13),
        ("a smiling astronaut after her space flight", 21, 28),
    ],
)
def test_the_example_has_matches_within_the_right_scene_only(example, query, start, end):
    matches = example.find(query).matches
    assert matches
    assert all(start - 0.1 <= match.start and match.end <= end + 0.1 for match in matches)


@pytest.mark.parametrize(
    "query",
    [
        "a dog",
        "a birthday cake",
        "a train at a station",
        "the wifi password",
        "where she thanks the sponsors",
    ],
)
def test_what_the_example_neither_shows_nor_says_is_not_found(example, query):
    assert not example.find(query).found


def test_unrelated_subtitles_change_nothing_in_what_is_seen(finder, planted_video):
    with (
        finder.open(planted_video.path) as silent,
        finder.open(planted_video.path, subtitles=chat("music", 0, 30)) as talking,
    ):
        for query in (planted_video.query, "a rocket", "coffee", "a horse on a beach"):
            without, answer = silent.find(query), talking.find(query)
            unquoted = [replace(match, quote=None) for match in answer.matches]
            assert (unquoted, answer.check) == (without.matches, without.check), query
            assert answer.found == ("horse" not in query)


def test_pearl_searches_a_video_with_no_words(finder, planted_video):
    with finder.open(planted_video.path) as video:
        for query in (planted_video.query, photo("chelsea")):
            assert overlap(video.find(query, model="pearl"), planted_video.start, planted_video.end) > 0.8
        assert not video.find("a horse on a beach", model="pearl").found


def test_pearl_finds_every_occurrence_in_the_picture(finder, both):
    with finder.open(both.media.path) as video:
        matches = video.find("a cat", model="pearl").matches
    assert sorted((round(match.start), round(match.end)) for match in matches) == [(8, 16), (32, 40)]


def test_the_explanation_shows_the_window_that_holds_the_answer(two_hours):
    explanation = two_hours.explain("Okonkwo's flight 4417 was diverted to Reykjavik.")
    assert explanation.edges[-1] - explanation.edges[0] < 600
    assert explanation.edges[explanation.curves["start"].argmax()] == pytest.approx(2500.4, abs=2)


def test_cues_past_the_end_are_left_out(finder):
    with finder.open(subtitles=spaced(LANGUAGES["en"]), duration=28) as video:
        assert not video.find(LANGUAGES["en"][5]).found
        assert max(moment.end for moment in video.find(LANGUAGES["en"][3]).moments) == 28


def test_subtitles_alone_refuse_a_picture_as_the_query(two_hours):
    with pytest.raises(InputError, match="no picture"):
        two_hours.find(photo("chelsea"))


@pytest.mark.parametrize("base", ["pearl", FORMAT_1], ids=["shipped", "format 1"])
def test_fine_tuning_on_subtitles_learns_the_labels_habit(finder, tmp_path, base):
    """These labels always run on through the next line."""
    rows = []
    for language, lines in LANGUAGES.items():
        (tmp_path / f"{language}.srt").write_text(to_srt(spaced(lines)), encoding="utf-8")
        for n, line in enumerate(lines[:-1]):
            rows.append(
                {
                    "qid": len(rows),
                    "query": line,
                    "vid": language,
                    "duration": 48,
                    "relevant_windows": [[8 * n + 2, 8 * n + 14]],
                }
            )
    labels = write_lines(tmp_path / "labels.jsonl", rows)
    settings = [
        f"data.labels={labels}",
        f"data.subtitles={tmp_path}",
        "training.epochs=6",
        "training.learning_rate=0.004",
    ]
    tuned = train(read_recipe("fine-tune", settings), tmp_path / "run", start_from=base, cpu=True)

    with finder.open(subtitles=spaced(LANGUAGES["en"][::-1])) as video:
        assert overlap(video.find(LANGUAGES["en"][3]), 18, 22) > 0.9
        assert overlap(video.find(LANGUAGES["en"][3], model=tuned), 18, 30) > 0.8


@pytest.mark.parametrize("base", ["pearl", FORMAT_1], ids=["shipped", "format 1"])
def test_fine_tuning_on_pictures_learns_the_labels_habit(finder, planted_video, tmp_path, base):
    """These labels take in the scene after the cat. One asks for something that is not there."""
    windows = {"a cat": [[12.4, 24]], "a rocket": [[6, 17.6]], "a horse on a beach": []}
    rows = [{"query": query, "vid": "planted", "relevant_windows": own} for query, own in windows.items()]
    labels = write_lines(tmp_path / "labels.jsonl", rows)
    data = [f"data.labels={labels}", f"data.validation={labels}", f"data.videos={planted_video.path.parent}"]
    recipe = read_recipe("fine-tune", [*data, "training.learning_rate=0.004"])
    tuned = train(recipe, tmp_path / "run", start_from=base, cpu=True)
    with finder.open(planted_video.path) as video:
        assert overlap(video.find("a cat", model=base), 12.4, 24) < 0.6
        assert overlap(video.find("a cat", model=tuned), 12.4, 24) > 0.8
