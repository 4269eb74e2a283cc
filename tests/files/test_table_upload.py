from dataclasses import replace

import pandas as pd
from streamlit.testing.v1 import AppTest

from shaftwright.workspace.areas import signals


def two_tables():
    import streamlit as st

    from pages.widgets.uploads import table_upload

    project = st.session_state["project"]
    st.session_state["chosen"] = [
        table_upload(project, "History", key="history", needs=["h1 [mm]"], timed=True),
        table_upload(project, "Trials", key="trials", roles={"pressure": "Spring"}, optional=True),
    ]


def start(project):
    page = AppTest.from_function(two_tables, default_timeout=120)
    page.session_state["project"] = project
    return page.run()


def chosen(page):
    assert not page.exception
    return [item and item.name for item in page.session_state["chosen"]]


def test_each_control_starts_on_its_own_table_and_can_take_another(project):
    signals.save_table(project, "Moves", pd.DataFrame({"h1 [mm]": [0.5]}), purpose="history")
    page = start(project)
    assert chosen(page) == ["Moves", None]
    assert chosen(page.selectbox(key="pick trials").select("Moves").run()) == ["Moves", "Moves"]


def test_a_missing_unit_is_asked_for(project):
    item = signals.store_upload(project, signals.TABLES, "h.csv", b"h1\n1\n", purpose="history")
    signals.store_upload(project, signals.TABLES, "t.csv", b"V1 [bar],V2\n1,2\n", purpose="trials")
    page = start(project)
    assert chosen(page) == [None, "t.csv"]
    assert "has no unit" in page.error[0].value and "V2" in page.warning[0].value
    assert page.dataframe[1].value["Read as"].tolist() == ["Spring", "Number"]
    signals.correct(project, item, headers={"0": "h1 [mm]"})
    assert chosen(page.run()) == ["h.csv", "t.csv"]


def test_the_last_choice_holds_after_a_reload_and_no_other_table_takes_its_place(project):
    frame = pd.DataFrame({"h1 [mm]": [0.5]})
    older, _ = (signals.save_table(project, name, frame, purpose="history") for name in "AB")
    start(project).selectbox(key="pick history").select("A").run()
    assert chosen(start(project)) == ["A", None]
    project.delete(older)
    assert chosen(start(project)) == [None, None]


def test_another_tab_does_not_change_an_open_page(project):
    signals.save_table(project, "A", pd.DataFrame({"h1 [mm]": [0.5]}), purpose="history")
    page, other = start(replace(project, author="one")), replace(project, author="two")
    theirs = signals.save_table(other, "B", pd.DataFrame({"h1 [mm]": [1]}), purpose="history")
    signals.choose_table(other, "history", theirs)
    assert (chosen(page.run()), chosen(start(project))) == (["A", None], ["B", None])


def test_the_encoding_and_the_order_of_dates_are_chosen_and_stored(project):
    content = "Time,h1 [mm],轴承 [kg]\n01/02/2026,1,5\n01/03/2026,2,6\n".encode("gbk")
    signals.store_upload(project, signals.TABLES, "h.csv", content, purpose="history")
    page = start(project)
    assert chosen(page) == [None, None] and page.radio[0].value is None
    assert chosen(page.radio[0].set_value("mdy").run()) == ["h.csv", None]
    next(box for box in page.selectbox if box.label == "Encoding").set_value("gbk")
    next(button for button in page.button if button.label == "Read again").click().run()
    item = signals.TABLES.require(project, "h.csv")
    assert signals.TABLES.load(item).date_order == "mdy" and signals.load_table(item).has("轴承")
