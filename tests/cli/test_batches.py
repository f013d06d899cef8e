"""The feature cache, folders of videos, Ray and the benchmark."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import psutil
import pytest
import torch
from servers import until
from videos import footage, write_scenes

import forestep
from forestep import storage
from forestep.backbones.inference.tower import Tower
from forestep.benchmark.longer import repeated_video
from forestep.benchmark.suite import as_table, measure
from forestep.cache import FeatureCache
from forestep.cli.cluster import without_http
from forestep.readers.video import VideoReader

TEXTS = {"corn": "Stir the corn.", "day 2/crème": "Whisk the batter.", "z": "Chop the cucumber."}


def entry(value):
    return {"vector": torch.full((250,), float(value))}


def test_the_cache_keeps_what_was_used_last_within_its_limit_and_mends_damage(tmp_path):
    cache = FeatureCache(tmp_path, limit=12_000)
    for number in range(40):
        cache.get("model", b"favourite", lambda number=number: entry(number))
        cache.get("model", bytes([number]), lambda: entry(0))
        for used, _, path in storage.entries(tmp_path):  # the file system's clock is coarser than this loop
            os.utime(path, (used - 1, used - 1))
        assert sum(size for _, size, _ in storage.entries(tmp_path)) <= 12_000
    assert [int(cache.get(model, b"favourite", lambda: entry(7))["vector"][0]) for model in ("model", "other")] == [
        0,
        7,
    ]
    for _, _, path in storage.entries(tmp_path):
        path.write_bytes(path.read_bytes()[:500])
    assert cache.get("model", b"favourite", lambda: entry(9))["vector"].tolist() == [9] * 250


def test_caches_that_share_a_folder_never_see_half_an_entry(tmp_path):
    def churn(_):
        cache = FeatureCache(tmp_path, limit=5_000)
        return all(
            cache.get("m", bytes([n % 9]), lambda n=n: entry(n % 9))["vector"].eq(n % 9).all() for n in range(300)
        )

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(churn, range(4)))


def test_clearing_takes_what_a_killed_writer_left_and_nothing_of_the_users(command, tmp_path, monkeypatch):
    monkeypatch.setenv("FORESTEP_CACHE", str(tmp_path))
    FeatureCache(tmp_path).get("model", b"", lambda: entry(0))
    (folder,) = tmp_path.iterdir()
    for name in (".forestep-0123456789ab.part", "notes.txt"):
        (folder / name).write_text("x")
    assert "0 MB of at most 2,000" in command("cache", "--clear").out
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


def test_after_a_corrected_sentence_no_picture_is_encoded_again(demo, monkeypatch):
    lengths, run = [], Tower.__call__
    monkeypatch.setattr(Tower, "__call__", lambda self, x, **more: lengths.append(x.shape[1]) or run(self, x, **more))
    demo.steps[1].text = "Put the yellow corn in a bowl."
    assert forestep.analyze(demo).steps[1].entities[0].grounding.visible
    assert 0 < max(lengths) <= 64  # words, and no picture's patches


@pytest.fixture
def library(tmp_path):
    for (name, text), start in zip(TEXTS.items(), (7, 12, 2), strict=True):
        (video := tmp_path / "videos" / f"{name}.mp4").parent.mkdir(parents=True, exist_ok=True)
        write_scenes(video, footage((start, start + 0.2)) * 5)
        video.with_suffix(".vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:01.000\n{text}\n")
    (tmp_path / "videos/broken.mp4").write_text("text")
    return tmp_path / "videos"


def test_a_folder_goes_on_past_a_failure_and_redoes_only_what_has_changed(command, library):
    def summary(*options):
        return command("analyze", library, "-o", "out", "--skip", "ground", *options).err.splitlines()[-1]

    first = command("analyze", library, "-o", "out", "--skip", "ground")
    assert (first.code, "broken.mp4: not a video" in first.err) == (1, True)
    assert sorted(path.stem for path in Path("out").glob("*.json")) == ["corn", "day 2-crème", "z"]
    assert summary() == "videos: 0 analysed, 3 done before, 1 failed"
    (library / "z.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:01.000\nPeel it.\n")
    assert summary() == "videos: 1 analysed, 2 done before, 1 failed"
    Path("out/z.json").write_text(corrected := Path("out/z.json").read_text().replace("Peel it.", "Salt it."))
    assert summary("--ahead", "2") == "videos: 2 analysed, 1 done before, 1 failed"
    assert Path("out/z.json").read_text() == corrected


def test_ray_gives_the_same_results_though_a_worker_is_killed(command, library, tmp_path):
    options = [library, "--quality", "fast", "--json", "-o"]
    arguments = [sys.executable, "-m", "forestep", "analyze", "--ray", *options, "there"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:

        def busy_workers():
            assert process.poll() is None, process.stderr.read()
            children = psutil.Process(process.pid).children(recursive=True) if any(Path("there").glob("*.json")) else []
            return [
                child for child in children if child.is_running() and "_Worker.perform" in " ".join(child.cmdline())
            ]

        until(busy_workers)[0].kill()
        out, err = process.communicate()
    assert "3 analysed, 0 done before, 1 failed" in err
    assert list(map(json.loads, out.splitlines())) == command("analyze", *options, "here").documents


def test_no_plain_http_request_leaves_while_ray_starts():
    import requests

    before = dict(os.environ)
    with without_http(), pytest.raises(requests.exceptions.InvalidProxyURL):
        requests.get("http://127.0.0.1:9/", timeout=1)
    assert dict(os.environ) == before


def test_the_benchmark_runs_its_baselines_beside_ours(library, tmp_path):
    rows = dict(measure(library / "corn.mp4", ["fast"], frames=1, scale=1))
    assert (rows["decoding alone"]["frames"], rows["fast, cold"]["steps"]) == (5, 1)
    assert "Finding things in the pictures" in as_table(rows)
    with VideoReader(repeated_video(library / "corn.mp4", 3, tmp_path / "longer.mkv")) as longer:
        assert longer.duration == pytest.approx(3)


def test_a_video_in_av1_can_be_repeated(tmp_path):
    with av.open(str(tmp_path / "short.webm"), "w") as output:
        stream = output.add_stream("libsvtav1", rate=5, width=64, height=64)
        for _ in range(5):
            output.mux(stream.encode(av.VideoFrame(64, 64, "yuv420p")))
        output.mux(stream.encode())
    with VideoReader(repeated_video(tmp_path / "short.webm", 3, tmp_path / "longer.mkv")) as longer:
        assert (longer.duration, longer.frame_at(2.5).size) == (pytest.approx(3), (64, 64))
