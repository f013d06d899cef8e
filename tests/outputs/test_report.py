"""The report, in a real browser, and the graph's exports."""

import json
import shutil
import subprocess

import networkx
import pytest
from videos import STEADY, write_video

import forestep
from forestep.outputs.report.layout import NODE_WIDTH, lay_out
from forestep.training.markup import example_procedures

HOSTILE = '</script><img src=x onerror="window.hit=1"> "]; a -> b; \\ &amp; %%{init}%%'


def hostile_document():
    entities = [{"text": HOSTILE, "reference": {"action": 0}}, {"text": HOSTILE}]
    actions = [{"verb": HOSTILE, "entities": []}, {"verb": "mix", "until": HOSTILE, "entities": entities}]
    fields = {"title": HOSTILE, "credit": HOSTILE, "ingredients": [HOSTILE], "forecast": {"steps": [HOSTILE]}}
    evidence = [{"source": "screen", "text": HOSTILE, "start": 1}]
    fields |= {"servings": {"text": HOSTILE}, "ingredient_evidence": {HOSTILE: evidence}}
    return forestep.load(fields | {"steps": [{"text": f"mix {HOSTILE}", "actions": actions, "evidence": evidence}]})


@pytest.fixture
def open_report(browser, tmp_path):
    def show(document, width=1300):
        forestep.write_report(document, tmp_path / "report.html")
        page, requests = browser.new_page(viewport={"width": width, "height": 900}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        return page

    return show


def test_hovering_over_it_lights_its_box_and_its_origin(open_report, demo):
    page = open_report(demo)
    assert page.locator(".lit").count() == 0
    page.hover("#step-3 .sentence .thing")
    assert page.locator(".node.lit .verb").all_text_contents() == ["put"]
    assert page.locator("#step-2 .sentence .lit").all_text_contents() == ["Put"]
    box, picture = page.locator(".box.lit").bounding_box(), page.locator("#step-3 img").bounding_box()
    corner = ((box["x"] - picture["x"]) / picture["width"], (box["y"] - picture["y"]) / picture["height"])
    assert corner == pytest.approx(demo.steps[2].entities[0].grounding.box[:2], abs=0.01)
    page.hover("h1")
    assert page.locator(".lit").count() == 0


def test_a_thing_that_is_not_visible_gets_no_drawn_box(open_report, demo):
    demo.steps[2].entities[0].grounding.visible = False
    page = open_report(demo)
    assert page.locator("#step-3 .box").count() == 0
    assert "not seen" in page.inner_text("#step-3")


@pytest.mark.parametrize(("shift", "boxes"), [(0.02, 1), (0.2, 2)])
def test_boxes_that_all_but_coincide_are_drawn_as_one_with_both_names(open_report, demo, shift, boxes):
    first, second = (entity.grounding for entity in demo.steps[1].entities)
    first.box, second.box, second.time = (0.1, 0.1, 0.5, 0.5), (0.1, 0.1, 0.5 + shift, 0.5), first.time
    page = open_report(demo)
    assert (page.locator("#step-2 .box").count(), page.locator("#step-2 .tags span").count()) == (boxes, 2)


def test_the_report_fits_a_phone(open_report, demo):
    assert open_report(demo, width=380).evaluate("document.documentElement.scrollWidth") <= 380


def test_a_users_text_stays_text_in_the_report(open_report):
    page = open_report(hostile_document())
    assert page.text_content("h1") == HOSTILE
    assert page.text_content(".sentence") == f"mix {HOSTILE}"
    assert page.locator("q").all_text_contents() == [HOSTILE] * 2
    assert page.locator("img").count() == 0


def test_the_recipe_shows_its_evidence_and_a_time_plays_that_moment(open_report, tmp_path):
    video = write_video(tmp_path / "a #1.webm", STEADY, codec="libvpx")
    shown = {"source": "screen", "text": "2 Eggs", "start": 7.0}
    evidence = [{"source": "speech", "text": "crack them", "start": 1}, {"source": "picture", "text": "a bowl"}]
    fields = {"video": {"path": str(video)}, "servings": {"text": "Serves 2"}, "total_time": 900}
    fields |= {"ingredients": ["2 eggs", "salt"], "ingredient_evidence": {"2 eggs": [shown]}}
    document = forestep.load(fields | {"steps": [{"text": "Crack the eggs.", "start": 0, "evidence": evidence}]})
    page = open_report(document)
    assert page.locator(".facts strong").all_text_contents() == ["2 servings", "15 min in all"]
    assert page.locator(".traced > li > span").all_text_contents() == ["2 eggs", "salt amount not given"]
    assert page.locator(".source").all_text_contents() == ["on screen", "said", "guess"]
    page.locator("video").evaluate("video => { video.onplaying = () => (window.began = video.currentTime) }")
    page.click("text=0:07")
    page.wait_for_function("() => 'began' in window")
    assert 7 <= page.evaluate("began") < 9
    page.click("text=Close")
    assert not page.is_visible("video")

    video.unlink()
    page.reload()
    page.click("text=0:07")
    page.wait_for_selector("text=The video has moved")


def test_no_line_of_the_graph_runs_through_another_action():
    for document in example_procedures():
        placed = {node.action.id: node for node in lay_out(document).actions}
        for target in placed.values():
            for source in (placed[origin] for entity in target.action.entities for origin in entity.origins):
                between = [node for node in placed.values() if source.y < node.y < target.y]
                assert all(abs(node.x - source.x) >= NODE_WIDTH for node in between)


def test_networkx_traces_a_dish_back_to_its_ingredients():
    document = forestep.graph(["Crack the eggs.", "Toast the bread.", "Beat the eggs for 2 minutes."])
    graph = forestep.to_networkx(document)
    assert {graph.nodes[node]["label"] for node in networkx.ancestors(graph, "a2")} == {"crack", "the eggs"}


def test_graphviz_reads_the_dot_and_a_users_text_stays_a_label():
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz on the PATH")
    dot = forestep.to_dot(hostile_document())
    drawn = json.loads(subprocess.run(["dot", "-Tjson"], input=dot, capture_output=True, text=True, check=True).stdout)
    labels = [part["text"] for node in drawn["objects"] for part in node["_ldraw_"] if "text" in part]
    assert (labels, len(drawn["edges"])) == ([HOSTILE, "mix", HOSTILE], 2)


def test_mermaid(command, tmp_path):
    (tmp_path / "a.txt").write_text("Chop the leeks. Fry them.")
    lines = ["flowchart TD", '  a0("chop")', '  a1("fry")', '  e0[/"the leeks"/] -.-> a0', '  a0 -->|"them"| a1']
    assert command("graph", "a.txt", "--format", "mermaid").out.splitlines() == lines
    first_label = forestep.to_mermaid(hostile_document()).splitlines()[1].removeprefix('  a0("').removesuffix('")')
    assert not set(first_label) & set('"<>[]{}%&')
