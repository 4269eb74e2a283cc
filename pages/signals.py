"""A recording's waveform, spectrum, spectrogram and wavelet denoising."""

from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.widgets.charts import show_chart
from pages.widgets.excitation import excitation_texts, typed_excitation, typed_number
from pages.widgets.session import current_project
from pages.widgets.tables import show_result_table, show_table
from pages.widgets.tabs import show_views
from pages.widgets.text import page_header, plain, plain_label
from pages.widgets.uploads import pick_channel, recording_of, recording_upload
from shaftwright.charts import signals as charts
from shaftwright.files.recordings import Channel, Recording, recording_bytes
from shaftwright.files.text import counted
from shaftwright.files.units import join_header
from shaftwright.signals.denoising import WAVELETS, Rule, compare_denoising, most_levels
from shaftwright.signals.sea_trial.excitation import Excitation
from shaftwright.signals.spectra import amplitude_spectrum, spectrogram
from shaftwright.signals.statistics import statistics_of
from shaftwright.workspace.areas.signals import RECORDINGS, save_recording
from shaftwright.workspace.file_store import safe_file_name
from shaftwright.workspace.project import Item

RULES: tuple[Rule, ...] = ("soft", "hard")


def show_figures(figures: dict[str, str]) -> None:
    with st.container(horizontal=True):
        for label, value in figures.items():
            st.metric(plain_label(label), "–" if "nan" in value else value, border=True)


def show_levels(stretch: Channel) -> None:
    level = statistics_of(stretch.samples)
    show_figures(
        {
            join_header("RMS", stretch.unit): f"{level.rms:.4g}",
            join_header("Peak", stretch.unit): f"{level.peak:.4g}",
            "Crest factor": f"{level.crest_factor:.2f}",
            "Kurtosis": f"{level.kurtosis:.2f}",
        }
    )


def show_waveform(channel: Channel, key: str) -> tuple[Channel, float]:
    """The waveform and its zoom. Gives the stretch in view and the time at which it starts."""
    whole = (0.0, channel.duration_s)
    state = st.session_state
    state.setdefault(key, whole)
    chart_key = f"{key} {state[key]}"
    stretch, start_s = channel.between(*state[key])

    def zoom_to_selection() -> None:
        for box in state[chart_key].selection.box:
            state[key] = (max(min(box["x"]), whole[0]), min(max(box["x"]), whole[1]))

    show_levels(stretch)
    figure = charts.waveform_chart(stretch.samples, stretch.rate_hz, stretch.unit, start_s)
    figure.update_layout(dragmode="select", selectdirection="h")
    show_chart(figure, chart_key, on_select=zoom_to_selection, selection_mode="box")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        label = "Stretch in view [s]. You can also drag across the waveform."
        st.slider(label, *whole, step=whole[1] / 1_000, format="%.5g", key=key)
        st.button("Show all", on_click=state.pop, args=(key,), disabled=state[key] == whole)
    return stretch, start_s


def show_spectrum(stretch: Channel, start_s: float) -> None:
    with st.popover("Options and orders", icon=":material/tune:"):
        lengths = [None, *(2**n for n in range(8, 22))]
        window = st.selectbox(
            "Samples in a window", lengths, format_func=lambda n: f"{n:,}" if n else "Automatic"
        )
        up_to = st.text_input("Up to [Hz]")
        logarithmic = st.toggle("Logarithmic amplitude")
        speed = st.text_input("Shaft speed [rpm], to mark orders")
        texts = {
            label: st.text_input(label, text)
            for label, text in excitation_texts(Excitation()).items()
        }
    highest, rpm = typed_number("Up to", up_to, "Hz"), typed_number("Shaft speed", speed, "rpm")
    marks = typed_excitation(texts).marks(abs(rpm)) if rpm else {}
    spectrum = amplitude_spectrum(stretch.samples, stretch.rate_hz, window)
    spectrum = spectrum.up_to(highest or 4 * max(marks, default=stretch.rate_hz))
    show_chart(charts.spectrum_chart(spectrum, stretch.unit, logarithmic=logarithmic, marks=marks))
    st.caption(
        f"Lines {spectrum.resolution_hz:.3g} Hz apart, averaged over "
        f"{counted(spectrum.averages, 'Hann window')}. The highest peaks:"
    )
    headers = ["Frequency [Hz]", join_header("Peak amplitude", stretch.unit)]
    show_table(pd.DataFrame(spectrum.peaks(), columns=headers), "Spectral peaks")


def show_spectrogram(stretch: Channel, start_s: float) -> None:
    with st.popover("Options", icon=":material/tune:"):
        window = st.select_slider("Samples in a window", [2**n for n in range(5, 13)], 256)
    image = spectrogram(stretch.samples, stretch.rate_hz, window)
    show_chart(charts.spectrogram_chart(image, stretch.unit, start_s))


def show_denoising(item: Item, stretch: Channel, start_s: float) -> None:
    with st.popover("Options", icon=":material/tune:"):
        wavelet = st.selectbox("Wavelet", WAVELETS)
        levels = st.slider("Levels", 1, 10, 3)
        rule = st.radio("Threshold", RULES, format_func=str.capitalize, horizontal=True)
        strength = st.slider("Times the universal threshold", 0.1, 3.0, 1.0, 0.1)
    levels = max(1, min(levels, most_levels(len(stretch.samples), wavelet)))
    samples, unit = stretch.samples, stretch.unit
    result = compare_denoising(samples, stretch.rate_hz, wavelet, levels, rule, strength, unit)
    before, after = statistics_of(result.before), statistics_of(result.after)
    show_figures(
        {
            join_header("RMS, before → after", unit): f"{before.rms:.3g} → {after.rms:.3g}",
            join_header("Peak, before → after", unit): f"{before.peak:.3g} → {after.peak:.3g}",
            "SNR [dB]": f"{result.snr_db:.1f}",
        }
    )
    show_chart(charts.denoising_chart(result, stretch.rate_hz, start_s))
    st.caption(
        f"{wavelet}, {levels} levels, {rule} threshold of {result.threshold:.3g} {plain(unit)}. "
        "The SNR is the power kept over the power removed. Energies are shares of the signal's "
        "before denoising."
    )
    show_result_table(result.tables()[1])
    offer_denoised(item, replace(stretch, samples=result.after))


def offer_denoised(item: Item, denoised: Channel) -> None:
    project = current_project()
    recording = Recording(f"{item.name[:200]}, denoised", (denoised,))
    with st.container(horizontal=True):
        st.download_button(
            "Download the denoised stretch",
            lambda: BOM_UTF8 + recording_bytes(recording, ".csv"),
            safe_file_name(f"{recording.name}.csv"),
            icon=":material/download:",
            on_click="ignore",
        )
        if st.button("Keep it as a recording", icon=":material/save:"):
            name = project.unused_name(RECORDINGS.key, recording.name)
            save_recording(project, name, recording, synthetic=item.synthetic)
            st.rerun()


@st.fragment
def show_channel(item: Item, channel: Channel) -> None:
    stretch, start_s = show_waveform(channel, f"range {item.revision} {channel.duration_s}")
    views: dict[str, Callable[[Channel, float], None]] = {
        "Spectrum": show_spectrum,
        "Spectrogram": show_spectrogram,
        "Denoising": partial(show_denoising, item),
    }
    show_views(views, "signal view", stretch, start_s)


page_header("Signals", "Look at a vibration or acoustic recording in time and in frequency.")
if chosen := recording_upload(current_project()):
    show_channel(chosen, pick_channel(recording_of(chosen)))
