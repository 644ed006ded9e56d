from benchmarks.robustness.damaged_files import originals, try_one


def test_damaged_files_give_an_answer_or_a_clear_error(finder, tmp_path, monkeypatch):
    """A sample of the benchmark's seeds, and those that found faults."""
    for setting in ("speech", "check"):  # The trials change them.
        monkeypatch.setattr(finder, setting, getattr(finder, setting))
    files = originals(tmp_path)
    results = {seed: try_one(finder, files, seed) for seed in [*range(15), 198, 579, 894]}
    assert not [(seed, detail) for seed, (outcome, detail) in results.items() if outcome == "fault"]
    assert {outcome for outcome, _ in results.values()} == {"answered", "refused"}
