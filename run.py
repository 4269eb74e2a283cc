"""Set up .venv, then start the app. Further arguments are passed on.

`python run.py test` runs the tests instead, and `python run.py networks` tries again to add torch.
"""

# Any Python must be able to read this file, so that it can say which version is needed. That is
# why it has no f-strings, and why its types are in comments.

import hashlib
import os
import subprocess
import sys
import sysconfig

# The versions for which every pin has a wheel.
OLDEST, NEWEST = (3, 11), (3, 14)
NEEDED = "Shaftwright needs 64-bit Python 3.11 to 3.14, as from python.org."

if not OLDEST <= sys.version_info[:2] <= NEWEST:
    sys.exit("This is Python " + sys.version.split()[0] + ". " + NEEDED)

import venv  # noqa: E402
from pathlib import Path  # noqa: E402

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

APP, NETWORKS, TESTS = "requirements.txt", "requirements-networks.txt", "requirements-test.txt"
# The characters that each one's deepest file adds to ROOT: Streamlit's, and torch's.
DEEPEST = {APP: 167, NETWORKS: 196}
WINDOWS_LONGEST_PATH = 259

_IDENTITY = (
    "import os, sys, sysconfig; "
    "print(ascii((os.path.realpath(sys.base_prefix), sys.version_info[:2], "
    "sysconfig.get_platform())))"
)


def check_python():  # type: () -> None
    """Refuse a Python for which the pins have no wheels, before pip tries to compile them."""
    if sys.implementation.name != "cpython":
        sys.exit("This is " + sys.implementation.name + ", not CPython. " + NEEDED)
    if sys.maxsize < 2**32:
        sys.exit("This is a 32-bit Python. " + NEEDED)
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        sys.exit("This is a free-threaded Python. Use the usual build. " + NEEDED)
    if sysconfig.get_platform() == "win-arm64":
        sys.exit("This is Python for ARM64. On Windows, use the x64 build. " + NEEDED)


def has_short_paths():  # type: () -> bool
    if sys.platform != "win32":
        return False
    import winreg

    try:
        name = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name) as key:
            return not winreg.QueryValueEx(key, "LongPathsEnabled")[0]
    except OSError:
        return True


def path_fault(requirements):  # type: (str) -> str
    """Why Windows cannot hold these packages' files here, or nothing."""
    if len(str(ROOT)) + DEEPEST[requirements] <= WINDOWS_LONGEST_PATH or not has_short_paths():
        return ""
    return (
        "This folder's path has " + str(len(str(ROOT))) + " characters, which is too long for "
        "Windows. Move it to a path of at most " + str(WINDOWS_LONGEST_PATH - DEEPEST[NETWORKS])
        + ", such as C:\\Shaftwright, or have an administrator set LongPathsEnabled."
    )  # fmt: skip


def venv_fits():  # type: () -> bool
    """Whether .venv works, and was made by this interpreter."""
    try:
        made = subprocess.check_output(
            [str(PYTHON), "-I", "-c", "import pip; " + _IDENTITY], stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):
        return False
    return made == subprocess.check_output([sys.executable, "-I", "-c", _IDENTITY])


def stamp(requirements):  # type: (str) -> Path
    return VENV / ("installed-" + requirements)


def fingerprint(requirements):  # type: (str) -> str
    """Changes whenever the install has to: other requirements, or a moved checkout."""
    wanted = b"".join((ROOT / name).read_bytes() for name in (APP, requirements, "pyproject.toml"))
    return hashlib.sha256(wanted + os.fsencode(ROOT)).hexdigest()


def is_stamped(requirements, suffix=""):  # type: (str, str) -> bool
    file = stamp(requirements)
    return file.exists() and file.read_text() == fingerprint(requirements) + suffix


def pip_install(*arguments):  # type: (*str) -> bool
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check"]
    return subprocess.call(pip + list(arguments), cwd=ROOT) == 0


def set_up(tests=False, retry=False):  # type: (bool, bool) -> None
    """With `tests` or `retry`, torch is tried again although it has failed before."""
    check_python()
    failed = "The install failed: see the lines above. Run this again to go on with it."
    fits = venv_fits()
    if not fits or not is_stamped(APP):
        if path_fault(APP):
            sys.exit(path_fault(APP))
        print("Installing Shaftwright in .venv. This takes a few minutes, once.")
        sys.stdout.flush()
        if not fits:
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt", clear=True)
        itself = "--no-deps", "--no-build-isolation", "-e", "."
        if not (pip_install("-r", APP) and pip_install(*itself)):
            sys.exit(failed)
        stamp(APP).write_text(fingerprint(APP))
    add_networks(tests or retry)
    if tests and not is_stamped(TESTS):
        if not pip_install("-r", TESTS):
            sys.exit(failed)
        stamp(TESTS).write_text(fingerprint(TESTS))


def add_networks(retry):  # type: (bool) -> None
    """A failure is remembered, so that a computer without internet does not wait at each start."""
    if is_stamped(NETWORKS):
        return
    fault = path_fault(NETWORKS)
    if not fault and (retry or not is_stamped(NETWORKS, " failed")):
        installed = pip_install("-r", NETWORKS)
        stamp(NETWORKS).write_text(fingerprint(NETWORKS) + ("" if installed else " failed"))
        if installed:
            return
    cure = fault or "To try again, run: python run.py networks"
    print("PyTorch is not installed. Only the papers' networks need it. " + cure)
    sys.stdout.flush()


def main(arguments):  # type: (list[str]) -> int
    set_up(tests=arguments[:1] == ["test"], retry=arguments == ["networks"])
    if arguments == ["networks"]:
        return 0 if is_stamped(NETWORKS) else 1
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
        # Each core has a test process, so more threads would only fight over the cores.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
        command = [str(PYTHON), "-m", "pytest", "-n", "logical", "--maxprocesses=4"]
        command += ["--dist=loadfile"] + arguments[1:]
    else:
        command = [str(PYTHON), "-P", "-m", "shaftwright", "app"] + arguments
    if os.name != "nt":
        os.execv(command[0], command)
    # On Windows, exec would hand the console back while the app still runs.
    try:
        return subprocess.call(command)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
