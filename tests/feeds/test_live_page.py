"""The live page and the overview."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from shaftwright.workspace.areas import feeds
from shaftwright.workspace.jobs import function_name
from tests import driving
from tests.feeds.driving import append, plant, process, running, stored_feed, until, write_feed


def boards(page):
    return " ".join(at.proto.body for at in page.get("html") if 'class="live' in at.proto.body)


def test_an_empty_project_says_how_to_start_and_offers_the_demo(project, open_page):
    page = open_page("live", project)
    assert "No feed" in page.info[0].value and not page.text_input

    next(at for at in page.button if at.label == "Play the demo").click().run()

    (job,) = project.jobs()
    project.workspace.jobs.cancel(job)
    assert job.function == function_name(feeds.play_demo)


def test_a_stopped_feed_shows_no_value_as_current_and_names_stay_text(project, open_page, tmp_path):
    name = "<b>Oil</b> $x$"
    (tmp_path / "log.csv").write_text(f"t [s],{name} [°C]\n0,50\n60,71\n", encoding="utf-8")
    path = write_feed(
        tmp_path, source={"file": "log.csv", "tag": [{"name": name, "unit": "°C", "high": 65}]}
    )
    with running(path, project) as events:
        events.expect("alarm")
        live, overview = (boards(open_page(at, project)) for at in ("live", "overview"))
    stopped = boards(open_page("live", project))

    assert all("&lt;b&gt;Oil&lt;/b&gt; $x$: too high" in at for at in (live, overview))
    assert "71.0 <small>" in live and "Not acknowledged" in overview
    assert "not running" in stopped and "Was 71.0" in stopped and "71.0 <small>" not in stopped


def test_a_real_feed_comes_before_the_demo_and_shows_its_band(project, open_page, tmp_path):
    append(tmp_path / "log.csv", plant().table(range(9), True))
    with running(plant().feed_file(tmp_path), project) as events:
        events.expect("alarm")
        feeds.play_demo(project, lambda *_: None, speed=100)
        page = open_page("live", project)

    assert page.selectbox(key="pick live feed").value == "feed"
    assert re.search(r"2,\d{3} <small>± \d kg", boards(page))
    assert page.dataframe[0].value.columns[-1] == "Set to [MPa]"


@pytest.mark.browser
def test_an_overload_appears_is_acknowledged_and_survives_a_restart(browser, project, tmp_path):
    made, log = plant("small"), tmp_path / "log.csv"
    path = made.feed_file(tmp_path, stale_after_s=600)
    append(log, made.table(range(10), False))

    with driving.serving(project.workspace.root) as server, process(path, project):
        tab = driving.Tab(browser, server.url, project)
        page = tab.open("live")
        headline = page.locator(".live .headline")
        expect(headline).to_contain_text("No alarm")
        append(log, made.table(np.arange(10, 20), True))
        expect(headline).to_contain_text(f"{made.load}: too high")
        expect(page.get_by_role("heading", name="Pressure advice")).to_be_visible()
        page.get_by_label("Your name").fill("Second engineer")
        page.get_by_label("Note").fill("Topping up the air")
        page.get_by_role("button", name="Acknowledge").click()
        until(lambda: stored_feed(project).alarm_log()[0].acknowledged)
        expect(page.locator(".live .lost")).to_be_hidden()

    with driving.serving(project.workspace.root) as server, process(path, project):
        expect(page.locator(".live .lost")).to_be_visible()
        tab.url = server.url
        tab.open("live")
        expect(headline).to_contain_text(f"{made.load}: too high")
        said = page.get_by_text("was acknowledged by Second engineer")
        expect(said).to_contain_text("Topping up the air")
    page.close()

    assert [at.kind for at in stored_feed(project).alarm_log()] == ["not running", "too high"]
