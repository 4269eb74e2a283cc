import subprocess
import sys

import numpy as np
import pytest
import soundfile


def test_a_command_takes_the_first_row_and_the_columns(cli, tmp_path):
    counts = [f"{n % 7},{n % 5},{n % 3}" for n in range(300)]
    tone = [f"0,0,{np.sin(np.pi * n / 4):.6f}" for n in range(200)]
    (path := tmp_path / "odd.csv").write_text("\n".join([*counts, "a,b,tone [g]", *tone]))
    place = ("--rate", 2_000, "--first-row", 301, "--columns", "C", "--json")
    (channel,) = cli("signal", "info", path, *place).json["channels"]
    assert (channel["name"], channel["samples"]) == ("tone", 200)
    denoised = cli("signal", "denoise", path, "--out", tmp_path / "clean.wav", *place).json
    assert denoised["before"]["rms"] == pytest.approx(0.5**0.5, rel=1e-4)


def test_a_channel_that_is_left_out_is_named(cli, test_data):
    run = cli("signal", "info", test_data / "faults" / "recordings" / "nan_in_side_channel.tdms")
    assert run.code == 0 and "'temp'" in run.err and "left out" in run.err


def test_the_tables_give_the_figures_in_full(cli, tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.sin(np.arange(999) / 3) / 2, 1_234_567)
    assert "1234567" in cli("signal", "info", path).out.replace(",", "")
    words = cli("signal", "denoise", path, "--out", tmp_path / "clean.wav").out.split()
    assert {"Level", "SNR", "Before", "After"} <= set(words)


def test_a_small_command_imports_no_large_library(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.sin(np.arange(999) / 3) / 2, 8_000)
    command = [sys.executable, "-X", "importtime", "-m", "shaftwright", "signal", "info", path]
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"scipy", "pandas", "rich", "sklearn"}
