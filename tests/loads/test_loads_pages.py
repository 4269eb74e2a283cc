import re
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from shaftwright.loads.limits import Limits
from shaftwright.loads.methods import train
from shaftwright.progress import silent
from shaftwright.workspace.areas import loads
from shaftwright.workspace.areas.load_limits import save_limits
from tests.loads.formula_rigs import campaign_of, formula_rig


def shown_loads(page):
    return [float(metric.value.split()[0].replace(",", "")) for metric in page.metric]


def labelled(widgets, label):
    return next(widget for widget in widgets if label in widget.label)


def in_view(page, key, view):
    page.session_state[key] = view
    assert not page.run().exception
    assert not page.error
    return page


def test_sliders_move_the_loads_and_raise_flags(project, open_page, sample_model):
    loads.save_model(project, "auto", sample_model)
    page = open_page("bearing_loads", project)
    assert len(page.slider) == 17 + 6
    labelled(page.slider, "Zone S1").set_value(20).run()
    pressures = sample_model.reference_mpa * np.where(np.arange(17) < 4, 1.2, 1)
    assert labelled(page.slider, "V3 ").value == pytest.approx(pressures[2], abs=2e-3)
    assert shown_loads(page) == pytest.approx(sample_model.predict(pressures).loads[0], abs=1.5)
    assert not page.warning

    spring = labelled(page.slider, "V15 ")
    spring.set_value(spring.min).run()
    assert labelled(page.slider, "Zone S5").value < -15
    labelled(page.slider, "Zone S6").set_value(-40).run()
    assert "Outside the trained range: V15" in page.warning[0].value
    assert "Probably on an end stop" in page.warning[0].value

    moved = shown_loads(page)
    del page.session_state[next(key for key in page.query_params if key.startswith("springs"))]
    assert shown_loads(page.run()) == moved
    next(button for button in page.button if button.label == "Back to level").click().run()
    assert labelled(page.slider, "Zone S1").value == 0


@pytest.mark.parametrize(
    ("unit", "per_mpa", "typed"),
    [("MPa", 1, ["1,130", "1.13", "11,3 bar"]), ("kPa", 1000, ["1,130", "1.130", "1130"])],
)
def test_pressures_can_be_typed(project, open_page, sample_model, unit, per_mpa, typed):
    campaign_rig = replace(sample_model.rig, pressure_unit=unit)
    settings = sample_model.card.settings | {"rig": asdict(campaign_rig)}
    card = sample_model.card.model_copy(update={"settings": settings})
    loads.save_model(project, "auto", replace(sample_model, card=card))
    page = open_page("bearing_loads", project)
    page.toggle[0].set_value(True).run()
    pressures = sample_model.reference_mpa.copy()
    pressures[0] = 1.13
    for text in typed:
        labelled(page.button, "Back to level").click().run()
        labelled(page.text_input, "V1 ").set_value(text).run()
        assert shown_loads(page) == pytest.approx(sample_model.predict(pressures).loads[0], abs=1.5)
    for text in ("-0,5 MPa", "one", str(891 * per_mpa)):
        labelled(page.text_input, "V1 ").set_value(text).run()
        assert "V1 was not changed" in page.warning[0].value
    page.toggle[0].set_value(False).run()
    assert labelled(page.slider, "V1 ").value == pytest.approx(1.13 * per_mpa)


def test_the_limits_stand_beside_the_loads(project, open_page, sample_model):
    loads.save_model(project, "auto", sample_model)
    rig, level = sample_model.rig, sample_model.predict(sample_model.reference_mpa).loads[0]
    low, high = np.array([2500, level[1] - 1, -np.inf]), np.array([2850, np.inf, 3900])
    save_limits(project, None, loads=Limits(rig.loads, rig.load_units, low, high))
    page = open_page("bearing_loads", project)
    aft, forward, thrust = (each.value for each in page.caption if "from level" in each.value)
    assert "Limits 2,500 to 2,850" in aft and "Inside" in aft
    assert "At least" in forward and "Near a limit" in forward
    assert "At most 3,900" in thrust and "Too high" in thrust


def test_every_view_shows_a_result(project, open_page, sample_model, raft_folder):
    loads.save_model(project, "auto", sample_model)
    loads.save_table(project, "test", pd.read_csv(raft_folder / "test.csv"))
    page = open_page("bearing_loads", project)
    errors = in_view(page, "loads view", "Accuracy").dataframe[0].value
    assert {"MAE", "RMSE", "MRE [%]", "Maximum"} < set(errors)
    tables = in_view(page, "loads view", "Predict a table").dataframe
    assert len(next(each.value for each in tables if "Thrust low [kg]" in each.value)) == 200
    assert len(in_view(page, "loads view", "Model").dataframe[0].value) == 17
    assert loads.TOPICS[0].statuses(project)[0].verdict.state == "good"


def test_a_model_of_a_simulation_without_zones_says_so(project, open_page):
    tables = formula_rig("linear", springs=3, gauges=0, loads=1, rows=(30, 1, 1, 1))
    tables.simulated.columns = ["*V1* [kPa]", "V.2 [kPa]", "V3 [kPa]", "<b>Aft</b> [t]"]
    loads.save_model(project, "drawing", train(campaign_of(tables, "simulated")))
    page = open_page("bearing_loads", project)
    assert "seen no measurement" in page.warning[0].value
    assert page.slider[0].label == "∗V1∗ [kPa]"
    assert loads.TOPICS[0].statuses(project)[0].verdict.state == "caution"


def test_a_comparison_runs_from_an_empty_project_to_every_view(project, open_page):
    assert "No comparison has run yet" in open_page("load_methods", project).info[0].value
    tables = formula_rig("linear", springs=4, gauges=2, loads=2, rows=(30, 12, 18, 1))
    names = {
        role: loads.save_table(project, role, getattr(tables, role), synthetic=True).name
        for role in loads.ROLES
    }
    options = {"search": False, "meta_learners": ["residual"], "seed": 0}
    loads.compare(project, silent, tables=names, chosen=["auto", "fefp-bp"], **options)
    assert loads.COMPARISONS.items(project)[0].synthetic
    page = open_page("load_methods", project)
    assert "Compare" in [b.label for b in in_view(page, "comparison view", "New comparison").button]
    assert "from auto" in page.info[0].value and "FEFP" in page.info[0].value
    in_view(page, "comparison view", "Predicted against measured")
    for view, column in [
        ("Curves", "Hidden layers"),
        ("Zones", "Zone"),
        ("Worst cases", "V4 [MPa]"),
    ]:
        assert column in in_view(page, "comparison view", view).dataframe[0].value


SLOW_LINK = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
    const copy = data.slice();
    window.delay ? setTimeout(() => send.call(this, copy), window.delay) : send.call(this, copy);
};
"""


@pytest.mark.browser
def test_upload_train_and_move_a_slider(browser_app, raft_folder):
    from playwright.sync_api import expect

    browser_app.page.add_init_script(SLOW_LINK)
    page = browser_app.open("bearing_loads")
    for place, (name, rows) in enumerate(zip(loads.ROLES, (340, 60, 40, 17), strict=True)):
        page.locator("input[type=file]").nth(place).set_input_files(raft_folder / f"{name}.csv")
        expect(page.get_by_text(f"{rows} rows,").last).to_be_visible()
        browser_app.settle()
    expect(page.get_by_text("Measured rows: 100")).to_be_visible()
    page.get_by_role("button", name="Train auto").click()
    aft = page.get_by_test_id("stMetricValue").first
    # The calibration table's first row, at the levelled pressures, reads 2,652.5 kg.
    expect(aft).to_contain_text("2,65")
    page.get_by_role("slider", name="Zone S1").press("PageUp")
    expect(aft).not_to_contain_text("2,65")
    expect(page.get_by_test_id("stVegaLiteChart")).to_contain_text("V17")
    moved = aft.inner_text()
    assert float(moved.split()[0].replace(",", "")) > 2680
    browser_app.reload()
    expect(aft).to_have_text(moved)

    # Each key is pressed before the page has answered the last, which moved the zone's slider.
    page.evaluate("window.delay = 400")
    first, second = (page.get_by_role("slider", name=f"{name} [MPa]") for name in ("V1", "V2"))
    neighbour = second.input_value()
    first.focus()
    for key in ("PageDown", "ArrowLeft", "PageDown", "ArrowLeft", "PageDown", "ArrowLeft"):
        page.keyboard.press(key)
        page.wait_for_timeout(260)
    page.wait_for_url(re.compile(f"springs-\\w+={first.input_value()}"))
    browser_app.settle()
    assert second.input_value() == neighbour
    expect(first).to_be_focused()
