import pandas as pd
from streamlit.testing.v1 import AppTest

from shaftwright.workspace.areas import signals


def two_tables():
    import streamlit as st

    from pages.widgets.uploads import table_upload

    project = st.session_state["project"]
    st.session_state["chosen"] = [
        table_upload(project, "History", key="history", needs=["h1 [mm]"]),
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
