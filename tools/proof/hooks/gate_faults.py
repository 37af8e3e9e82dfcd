"""Records pytest and unittest for the driver in Gate's package faults, and serves it when that starts them again.

A server loads the tests once, and runs each request in a fork, in which the switches read anew which fault is on.
"""

from __future__ import annotations

import gc
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Callable, Iterator

FOLDER = os.environ.pop("GATE_SERVE", "")  # so that what a test starts is no server
ORDERS, ANSWERS = 3, 4

# Loading makes little garbage, and the search for it would take a sixth of the time.
USUAL_THRESHOLD, LOADING_THRESHOLD = gc.get_threshold()[0], 500_000
if FOLDER:
    gc.set_threshold(LOADING_THRESHOLD)


def record(units: str) -> None:
    """Ends this process, if it is a runner."""
    argv: list[str] = getattr(sys, "orig_argv", [])  # since Python 3.10
    runs_module = any(argv[i : i + 2] in (["-m", "pytest"], ["-m", "unittest"]) for i in range(len(argv)))
    if not hasattr(os, "fork") or not (runs_module or os.path.basename(sys.argv[0]) in ("pytest", "py.test")):
        return
    import json

    env = [f"{name}={value}" for name, value in os.environ.items()]
    with open(os.path.join(units, f"{time.time_ns()}-{os.getpid()}.json"), "w", encoding="utf-8") as file:
        json.dump({"kind": "server", "argv": [sys.executable, *argv[1:]], "dir": os.getcwd(), "env": env}, file)
    os._exit(0)


class Journal:
    """Names the test that is running. It keeps the real functions, since a test may mock them."""

    def __init__(self) -> None:
        self.file = os.open(os.path.join(FOLDER, "journal"), os.O_WRONLY | os.O_APPEND)
        self.write, self.clock = os.write, time.perf_counter
        self.name, self.began = "", 0.0

    def note(self, line: str) -> None:
        self.write(self.file, f"\n{line}\n".encode(errors="replace"))

    def begin(self, name: str) -> None:
        self.name, self.began = name, self.clock()
        self.note(f"=== RUN {name}")

    def end(self, passed: bool, skipped: bool) -> None:
        verdict = "FAIL" if not passed else "SKIP" if skipped else "PASS"
        self.note(f"--- {verdict}: {self.name} ({self.clock() - self.began:.4f}s)")


def serve(
    tests: list[tuple[str, str, Any]], run: Callable[[list[tuple[str, Any]], bool], bool], loaded: bool = True, narrowed: bool = False
) -> None:
    """Takes each test with its name and file, and a function that runs some. It never returns."""
    import json
    import select
    import signal

    def answer(**fields: object) -> None:
        with open(ANSWERS, "w", encoding="ascii", closefd=False) as answers:
            answers.write(json.dumps(fields) + "\n")

    # Two tests may have one name, and a name may hold anything.
    named: dict[str, tuple[str, Any]] = {}
    counts: dict[str, int] = {}
    for name, file, test in tests:
        name = ascii(name)[1:-1].strip()
        counts[name] = counts.get(name, 0) + 1
        named[f"{name} #{counts[name]}"] = file, test
    answer(tests=[{"name": name, "file": file} for name, (file, _) in named.items()], passed=loaded, narrowed=narrowed)
    gc.freeze()  # or each fork would copy every page that a collection looks at
    if gc.get_threshold()[0] == LOADING_THRESHOLD:
        gc.set_threshold(USUAL_THRESHOLD)
    for line in open(ORDERS, encoding="utf-8"):
        request = json.loads(line)
        ended, alive = os.pipe()
        child = os.fork()
        if child == 0:
            exit_now, passed = os._exit, False
            try:
                os.setsid()
                signal.setitimer(signal.ITIMER_PROF, request["busy"])  # whose signal ends the process
                passed = run([(name, named[name][1]) for name in request["tests"]], request["bail"])
            finally:
                os.write(alive, b"y" if passed else b"n")
                exit_now(0)
        os.close(alive)
        stopped = not select.select([ended], [], [], request["seconds"] or None)[0]
        passed = not stopped and os.read(ended, 1) == b"y"
        os.close(ended)
        for kill in (os.killpg, os.kill):
            try:
                kill(child, signal.SIGKILL)
            except OSError:
                pass
        _, status, usage = os.wait4(child, 0)
        spun = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF
        answer(passed=passed, stopped=stopped or spun, busy=usage.ru_utime + usage.ru_stime)
    os._exit(0)


def serve_pytest(config: ModuleType) -> None:
    import pluggy

    hook = pluggy.HookimplMarker("pytest")

    def is_narrowed(made: Any) -> bool:
        """Files that the command names are loaded in any case."""
        named = (made.invocation_params.dir / argument.partition("::")[0] for argument in made.args)
        return made.pluginmanager.hasplugin("gate-only") and not all(map(os.path.isfile, named))

    class Plugin:
        journal = Journal()
        failed = skipped = False

        @hook(tryfirst=True)
        def pytest_cmdline_parse(self, pluginmanager: Any, args: list[str]) -> None:
            """Nobody reads why an assertion failed. For a whole suite, though, pytest may have its rewriting cached."""
            if pluginmanager.hasplugin("gate-only") and __debug__:  # else only rewritten assertions run
                args.insert(0, "--assert=plain")

        @hook(tryfirst=True)
        def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> None:
            for plugin, option in (("xdist", "-n0"), ("pytest_cov", "--no-cov")):
                if early_config.pluginmanager.hasplugin(plugin):
                    args.insert(args.index("--") if "--" in args else len(args), option)
            early_config.known_args_namespace.no_cov = True

        @hook(hookwrapper=True)
        def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
            """What a wider fixture reaches, all tests do."""
            shared = fixturedef.scope != "function"
            if shared:
                self.journal.note(f"=== PAUSE {self.journal.name}")
            yield
            if shared:
                self.journal.note(f"=== CONT {self.journal.name}")

        def pytest_runtest_logreport(self, report: Any) -> None:
            self.failed, self.skipped = self.failed or report.failed, self.skipped or report.skipped

        def pytest_collectreport(self, report: Any) -> None:
            if not report.passed:
                module = os.path.splitext(report.nodeid)[0].replace("/", ".")
                self.journal.note(f"--- SKIP: {module} (0s)")

        @hook(tryfirst=True)
        def pytest_runtestloop(self, session: Any) -> None:
            if not session.config.option.collectonly:
                tests = [(item.nodeid, str(item.location[0]), item) for item in session.items]
                serve(tests, self.run, not session.testsfailed, is_narrowed(session.config))

        def run(self, items: list[tuple[str, Any]], bail: bool) -> bool:
            passed = True
            for (name, item), (_, following) in zip(items, [*items[1:], ("", None)]):
                # Explaining a failure takes many times as long as most tests.
                item.repr_failure = item._repr_failure_py = lambda *args, **kwargs: "failed"
                self.failed = self.skipped = False
                self.journal.begin(name)
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
                self.journal.end(not self.failed, self.skipped)
                passed = passed and not self.failed
                if bail and not passed:
                    break
            return passed

    get_config = config.get_config

    def with_plugin(*args: Any, **kwargs: Any) -> Any:
        config.get_config = get_config  # a test may run pytest itself
        made = get_config(*args, **kwargs)
        made.pluginmanager.register(Plugin(), "gate")
        return made

    config.get_config = with_plugin


def serve_unittest(runner: ModuleType) -> None:
    from unittest import TestResult, TestSuite

    journal, real = Journal(), runner.TextTestRunner.run

    def flatten(test: Any) -> Iterator[Any]:
        if isinstance(test, TestSuite):
            for inner in test:
                yield from flatten(inner)
        else:
            yield test

    def run(tests: list[tuple[str, Any]], bail: bool) -> bool:
        names = {id(test): name for name, test in tests}

        class Result(TestResult):
            def count(self) -> int:
                return len(self.errors) + len(self.failures) + len(self.unexpectedSuccesses)

            def startTest(self, test: Any) -> None:
                self.before = self.count(), len(self.skipped)
                journal.begin(names.get(id(test), ""))

            def stopTest(self, test: Any) -> None:
                failures, skips = getattr(self, "before", (0, 0))
                journal.end(self.count() == failures, len(self.skipped) > skips)

            def _exc_info_to_string(self, *args: Any) -> str:
                return "failed"

        result = Result()
        result.failfast = bail
        return TestSuite(test for _, test in tests).run(result).wasSuccessful()

    def run_as_server(self: Any, suite: Any) -> None:
        runner.TextTestRunner.run = real  # a test may run tests itself
        file_of = lambda test: getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        serve([(test.id(), file_of(test), test) for test in flatten(suite)], run)

    # Pytest imports this too.
    if "_pytest" not in sys.modules:
        runner.TextTestRunner.run = run_as_server


SERVERS = {"unittest.runner": serve_unittest, "_pytest.config": serve_pytest}
