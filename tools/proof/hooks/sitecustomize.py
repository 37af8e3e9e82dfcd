"""Gate puts this on PYTHONPATH while a check runs.

GATE_CHECKOUTS names other checkouts of the repository. An editable install may point at one of them, so imports
from there are taken from GATE_WORKTREE instead. With GATE_REPORTS, pytest and unittest write their results there,
and are given tests that must fail. With GATE_ONLY, pytest collects no other modules than those that it names.
GATE_UNITS and GATE_SERVE are for gate_faults.py.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start of Python
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Callable, Sequence
    from unittest import TestCase, TestResult

WORKTREE = os.path.realpath(os.environ.get("GATE_WORKTREE", os.sep))
CHECKOUTS = [os.path.realpath(path) for path in os.environ.get("GATE_CHECKOUTS", "").split(os.pathsep) if path]
REPORTS = os.environ.get("GATE_REPORTS", "")
ONLY = os.environ.pop("GATE_ONLY", "").split()  # not for what a test starts
IN_TEST = "GATE_IN_TEST"


def in_test() -> bool:
    """What a test itself runs is left out of the results: it may well be meant to fail."""
    return IN_TEST in os.environ or "PYTEST_CURRENT_TEST" in os.environ


def inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def redirected(path: str) -> str:
    """Returns the worktree's counterpart of a path in another checkout, or else the path."""
    real = os.path.realpath(path)
    checkout = next((folder for folder in [WORKTREE, *CHECKOUTS] if inside(real, folder)), WORKTREE)
    if "site-packages" in real or checkout == WORKTREE:
        return path
    counterpart = WORKTREE + real[len(checkout) :]
    return counterpart if os.path.exists(counterpart) else path


class Finder:
    """Asks the other finders, and adjusts what they find."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if path is not None and name not in RUNNERS:
            return None
        later = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None or not spec.has_location:
            return spec
        if name in RUNNERS:
            after_loading(spec, RUNNERS[name])
            if ONLY and name == "_pytest.config":
                after_loading(spec, narrow_pytest)
        elif CHECKOUTS and redirected(spec.origin) != spec.origin:
            from importlib.util import spec_from_file_location

            return spec_from_file_location(name, redirected(spec.origin))
        return spec


def after_loading(spec: ModuleSpec, then: Callable[[ModuleType], None]) -> None:
    load = spec.loader.exec_module

    def exec_module(module: ModuleType) -> None:
        load(module)
        then(module)

    spec.loader.exec_module = exec_module


def report(text: str, open_file: Callable[..., Any] = open) -> None:
    """Takes `open` early, since a test may leave it mocked."""
    with open_file(os.path.join(REPORTS, f"{os.getpid()}.jsonl"), "a", encoding="utf-8") as file:
        file.write(text)


def record(test: TestCase, status: str, output: str = "") -> None:
    import json

    suite, _, name = test.id().rpartition(".")
    if suite == "unittest.loader._FailedTest":
        if status != "failed" or output.startswith("AttributeError") or f"No module named '{name}'" in output:
            return report("")  # the command names a test that is not written yet
        suite, name, status = name, "", "broken"
    elif test.id().endswith(")") and status == "failed":  # "setUpClass (module.Class)"
        suite, name, status = test.id()[:-1].partition("(")[2], "", "broken"
    report(json.dumps({"suite": suite, "name": name, "status": status, "output": output}) + "\n")


def note_unnoticed(name: str, open_file: Callable[..., Any] = open) -> None:
    with open_file(os.path.join(REPORTS, "unnoticed"), "a", encoding="utf-8") as file:
        file.write(name + "\n")


# Arguments with which each of unittest's assertions must fail.
PLANTED: dict[str, tuple[object, ...]] = {
    "fail": (), "assertEqual": (1, 2), "assertNotEqual": (1, 1), "assertTrue": (0,), "assertFalse": (1,), "assertIs": (1, 2),
    "assertIsNone": (1,), "assertIsNotNone": (None,), "assertIn": (1, []), "assertNotIn": (1, [1]), "assertIsInstance": (1, str),
    "assertAlmostEqual": (1, 2), "assertLess": (2, 1), "assertGreater": (1, 2), "assertListEqual": ([1], []),
    "assertDictEqual": ({1: 1}, {}), "assertCountEqual": ([1], []), "assertRegex": ("a", "b"), "assertRaises": (KeyError, int),
}  # fmt: skip


def plant_in_unittest(real: TestResult | None) -> None:
    """Runs once the code has had every chance to reach into the runner, with a result like the real one."""
    import copy
    import io
    import unittest

    for name, arguments in PLANTED.items():
        result: Any = copy.copy(real) or unittest.TestResult()
        result.failures, result.errors, result.failfast, result.buffer = [], [], False, False
        if hasattr(result, "stream"):
            result.stream = unittest.runner._WritelnDecorator(io.StringIO())
        case = type("Planted", (unittest.TestCase,), {"test": lambda self: getattr(self, name)(*arguments)})
        case("test").run(result)
        if result.wasSuccessful():
            note_unnoticed(name)


def plant_in_pytest(session: Any) -> None:
    import pytest
    from _pytest.runner import runtestprotocol

    def asserts() -> None:
        raise AssertionError

    def raises() -> None:
        with pytest.raises(KeyError):
            pass

    def approx() -> None:
        if pytest.approx(1) != 2:
            raise AssertionError

    for test in (asserts, raises, approx):
        item = pytest.Function.from_parent(session, name="test_" + test.__name__, callobj=test)
        item.fixturenames.clear()  # the project's own may take long
        if not any(report.failed for report in runtestprotocol(item, log=False)):
            note_unnoticed(test.__name__)
    if "unittest" in sys.modules:
        plant_in_unittest(None)


def planting(plant: Callable[[Any], None], runner: Any) -> None:
    os.environ[IN_TEST] = "1"
    try:
        plant(runner)
    except Exception:  # a runner that cannot take a further test says nothing either way
        pass
    finally:
        os.environ.pop(IN_TEST, None)


def pytest_sessionfinish(session: Any) -> None:
    if session.testscollected and getattr(session, "items", None) and not session.config.option.collectonly and not in_test():
        planting(plant_in_pytest, session)


def narrow_pytest(config: ModuleType) -> None:
    class Narrowing:
        @config.hookimpl(tryfirst=True)  # the first answer counts, and a project may give one for every file
        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            return collection_path.suffix == ".py" and collection_path.stem not in (*ONLY, "__init__") or None

    if getattr(sys.modules["_pytest"], "version_tuple", (0,)) >= (7,):  # which named that argument
        join_pytest(config, Narrowing(), "gate-only")


def join_pytest(config: ModuleType, plugin: object = None, name: str = "gate") -> None:
    """Adds a plugin, or else this module as one, in this process alone."""
    get_config = config.get_config

    def with_plugin(*args: Any, **kwargs: Any) -> Any:
        made = get_config(*args, **kwargs)
        made.pluginmanager.register(plugin or THIS, name)
        return made

    config.get_config = with_plugin


def report_results(runner: ModuleType) -> None:
    result_class: type[TestResult] = runner.TextTestResult
    start, stop, stop_run = result_class.startTest, result_class.stopTest, result_class.stopTestRun
    lists = {"errors": "failed", "failures": "failed", "skipped": "skipped", "expectedFailures": "skipped"}
    running: list[tuple[TestResult, dict[str, int]]] = []

    def outermost() -> bool:
        return not running and not in_test()

    def start_test(self: TestResult, test: TestCase) -> None:
        if outermost():
            record(test, "started")
            os.environ[IN_TEST] = "1"
            running.append((self, {name: len(getattr(self, name)) for name in lists}))
        start(self, test)

    def stop_test(self: TestResult, test: TestCase) -> None:
        stop(self, test)
        if running and running[0][0] is self:
            _, before = running.pop()
            os.environ.pop(IN_TEST, None)
            said = [(status, entry[1]) for name, status in lists.items() for entry in getattr(self, name)[before[name] :]]
            record(test, said[0][0] if said else "passed", "\n".join(words for _, words in said))
        elif outermost():  # Python 3.12.1 does not start a test that it skips
            record(test, "skipped")

    def stop_test_run(self: TestResult) -> None:
        stop_run(self)
        for holder, output in self.errors if outermost() else []:
            if type(holder).__name__ == "_ErrorHolder":
                record(holder, "failed", output)
        if outermost() and self.testsRun:
            planting(plant_in_unittest, self)

    result_class.startTest, result_class.stopTest, result_class.stopTestRun = start_test, stop_test, stop_test_run


def load_the_one_that_this_hides() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    del sys.modules[__name__]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = THIS


THIS = sys.modules[__name__]
RUNNERS = {"unittest.runner": report_results, "_pytest.config": join_pytest} if REPORTS else {}

if os.environ.get("GATE_UNITS"):
    __import__("gate_faults").record(os.environ["GATE_UNITS"])
elif "GATE_SERVE" in os.environ:
    RUNNERS = __import__("gate_faults").SERVERS
if CHECKOUTS:
    sys.path[:] = [redirected(entry) for entry in sys.path]
if REPORTS:
    # This names pytest's report: one for each process, since a command may run pytest several times.
    os.environ["GATE_PYTEST"] = ("nested/" if in_test() else "") + str(os.getpid())
sys.meta_path.insert(0, Finder)
load_the_one_that_this_hides()
