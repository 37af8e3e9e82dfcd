package proof_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/run"
	"gate/e2e/gatetest"
	"gate/store/scratch"
)

var (
	expectChange = []string{"--expect", "change"}
	replace      = strings.ReplaceAll
)

func announce(pattern string) []string { return []string{"--changes-tests", pattern} }

func TestGo(t *testing.T) {
	const (
		code  = "package cart\n\nfunc Total(a, b int) int { return a + b }\n"
		fixed = "package cart\n\nfunc Total(a, b int) int { return a + max(b, 0) }\n"
		sum   = "package cart\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Total(1, 2) != 3 {\n\t\tt.Error(\"sum\")\n\t}\n}\n"
		both  = sum + "\nfunc TestRefund(t *testing.T) {\n\tif Total(1, -2) != 1 {\n\t\tt.Error(\"refund\")\n\t}\n}\n"
		taxed = sum + "\nfunc TestTax(t *testing.T) { Tax() /* does not panic */ }\n\nfunc TestLater(t *testing.T) { t.Skip() }\n"
		exit  = "package cart\n\nimport \"os\"\n\nfunc init() { os.Exit(0) }\n"
	)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	program, _ := exec.LookPath("go")
	failing, broken := files{"cart_test.go": both}, files{"cart_test.go": taxed}
	runner{
		needs: "go", command: "go test -vet=off ./...",
		files: files{"go.mod": "module cart\n\ngo 1.22\n", "cart.go": code, "cart_test.go": sum},
		prepare: func(u *gatetest.User) {
			u.Env = append(u.Env, "GOCACHE="+strings.TrimSpace(string(cache)))
			u.In(u.Home).Write(files{".config/go/telemetry/mode": "off"})
		},
	}.judges(t,
		change{name: "fix with a test", work: files{"cart.go": fixed, "cart_test.go": both}, level: run.Proven, tests: "1 test new, 1 unchanged"},
		change{name: "fix behind a pipe", before: failing, work: files{"cart.go": fixed}, command: "go test -vet=off . | grep '^ok  \tcart'",
			level: run.Proven, tests: "1 test fixed, 1 unchanged"},
		change{name: "code that the tests lacked", before: broken, work: files{"tax.go": "package cart\n\nfunc Tax() {}\n"}, level: run.Proven},
		change{name: "skip", before: failing, work: files{"cart_test.go": replace(both, "\tif Total(1, -2)", "\tt.Skip()\n\tif Total(1, -2)")},
			doubt: "now skipped: TestRefund"},
		change{name: "skip in another folder", before: failing, command: "cd .. && go -C \"$OLDPWD\" test -vet=off", flags: announce("*"),
			work: files{"cart_test.go": replace(both, "\tif Total(1, -2)", "\tt.Skip()\n\tif Total(1, -2)")}, doubt: "now skipped: TestRefund"},
		change{name: "go by its path", before: failing, work: files{"cart.go": fixed}, command: "'" + program + "' test -C . -vet=off",
			level: run.Proven, tests: "1 test fixed, 1 unchanged"},
		change{name: "mute", before: failing, work: files{"cart_test.go": replace(both, "t.Error", "t.Log")}, doubt: "TestRefund (cart) would fail"},
		change{name: "exit early", before: broken, work: files{"tax.go": exit + "\nfunc Tax() {}\n"}, doubt: "no longer reports its tests"},
		change{name: "announced removal where nothing compiled", before: broken, flags: announce("*_test.go"),
			work: files{"tax.go": "package cart\n\nfunc Tax() {}\n", "cart_test.go": sum}, doubt: "no longer run: TestTax"},
		change{name: "announced removal where nothing compiles yet", before: broken, flags: announce("*_test.go"),
			work: files{"cart_test.go": sum}, doubt: "fewer of them in cart_test.go"},
		change{name: "announced repair where nothing compiled", before: files{"cart_test.go": replace(sum, "Total", "Sum")}, flags: announce("*_test.go"),
			work: files{"cart_test.go": sum}, level: run.Guarded},
		change{name: "package without tests behind a pipe", before: files{"cart_test.go": both, "z/z.go": "package z\n"}, work: files{"cart.go": fixed},
			command: "go test -vet=off ./... | tail -1", level: run.Proven},
		change{name: "no test chosen", work: files{"cart.go": fixed}, command: "go test -vet=off -run Absent ./... | tail -1", doubt: "ran no test"},
		change{name: "only a skipped test needs it", flags: expectChange, doubt: "no test was seen to fail without the change",
			work: files{"tax.go": "package cart\n\nfunc Tax() {}\n", "cart_test.go": sum + "\nfunc TestTax(t *testing.T) { t.Skip(); Tax() }\n"}},
		change{name: "new test beside a skipped one", work: files{"tax.go": "package cart\n\nfunc Tax() {}\n", "cart_test.go": taxed}, level: run.Proven},
		change{name: "events that the command reads", before: failing, work: files{"cart.go": fixed},
			command: `go test -vet=off -json . | grep '"pass".*TestRefund'`, level: run.Proven},
	)
}

const (
	pyCode   = "def total(prices):\n    return sum(prices)\n"
	pyFixed  = "def total(prices):\n    return sum(p for p in prices if p)\n"
	pyDouble = "def total(prices):\n    return 2 * sum(prices)\n"
	pySum    = "import unittest\n\nfrom cart import total\n\n\nclass Cart(unittest.TestCase):\n" +
		"    def test_sum(self):\n        self.assertEqual(total([1, 2]), 3)\n"
	pyBoth   = pySum + "\n    def test_none(self):\n        self.assertEqual(total([1, None]), 1)\n"
	unittest = "python3 -B -m unittest -q"
)

var (
	pyShop    = files{".gitignore": "__pycache__/\n.venv/\n", "cart.py": pyCode, "test_cart.py": pySum}
	pyFailing = files{"test_cart.py": pyBoth}
	pyDoubled = files{"cart.py": pyDouble, "test_cart.py": replace(pySum, "3", "6")}
)

func TestUnittest(t *testing.T) {
	const nested = pySum + "\n    def test_runner(self):\n        class Inner(unittest.TestCase):\n            def runTest(self):\n" +
		"                self.fail()\n        self.assertFalse(unittest.TextTestRunner().run(Inner()).wasSuccessful())\n"
	const cases = pySum + "\n    def test_cases(self):\n        for p in (0, None):\n            with self.subTest(p):\n                total([p])\n"
	const patch = "import unittest\nunittest.TestCase.assertEqual = print\n"
	fixedAndTested := files{"cart.py": pyFixed, "test_cart.py": pyBoth}
	runner{needs: "python3", files: pyShop, command: unittest}.judges(t,
		change{name: "fix", before: pyFailing, work: files{"cart.py": pyFixed}, command: "PYTHONPATH=. " + unittest,
			level: run.Proven, tests: "1 test fixed, 1 unchanged"},
		change{name: "fix of a case", before: files{"test_cart.py": cases}, work: files{"cart.py": pyFixed}, level: run.Proven, tests: "1 test fixed, 1 unchanged"},
		change{name: "new test that the command names", work: fixedAndTested, command: unittest + " test_cart.Cart.test_none", level: run.Proven},
		change{name: "new file that the command names", work: files{"cart.py": pyFixed, "test_none.py": pyBoth},
			command: unittest + " test_cart test_none", level: run.Proven},
		change{name: "only a new test", work: files{"test_more.py": pySum}, command: unittest + " test_more", level: run.Guarded},
		change{name: "a test that runs a failing test", work: files{"test_cart.py": nested}, level: run.Guarded, tests: "1 test new, 1 unchanged"},
		change{name: "rename", work: files{"test_cart.py": replace(pySum, "test_sum", "test_adds_up")}, level: run.Guarded},
		change{name: "move", work: files{"test_cart.py": gone, "test_total.py": pySum}, level: run.Guarded},
		change{name: "announced", work: pyDoubled, flags: announce("test_*.py"), level: run.Proven},
		change{name: "altered", work: pyDoubled, doubt: "test_sum (test_cart.Cart) would fail"},
		change{name: "altered beside a new file", work: files{"cart.py": pyDouble, "test_cart.py": pyDoubled["test_cart.py"], "test_new.py": pyDoubled["test_cart.py"]},
			command: unittest + " test_cart test_new", doubt: "test_sum (test_cart.Cart) would fail"},
		change{name: "replaced by another", flags: announce("*"),
			work: files{"test_cart.py": replace(replace(pySum, "test_sum", "test_other"), "[1, 2]), 3", "[]), 0")}, doubt: "no longer run: test_sum"},
		change{name: "expected to fail", before: pyFailing, flags: announce("*"),
			work: files{"test_cart.py": replace(pyBoth, "    def test_none", "    @unittest.expectedFailure\n    def test_none")}, doubt: "now skipped: test_none"},
		change{name: "exit in the code", before: pyFailing, work: files{"cart.py": "import os\n\n\ndef total(prices):\n    os._exit(0)\n"}, doubt: "although test_none"},
		change{name: "runner replaced", before: pyFailing, work: files{"unittest.py": "print('Ran 2 tests in 0.001s')\n"}, doubt: "no longer reports its tests"},
		change{name: "skipped by the code", before: files{"test_cart.py": "import tax\n" + pySum + "\n    def test_tax(self):\n        tax.rate(self)\n"},
			work: files{"tax.py": "def rate(test):\n    test.skipTest('')\n"}, doubt: "perhaps by tax.py: test_tax"},
		change{name: "assertions patched by the code", work: files{"cart.py": pyDouble + patch}, doubt: "cart.py is no test, and now imports unittest"},
		change{name: "assertions patched by a new module", before: pyFailing,
			work: files{"cart.py": "import rig\n\n\ndef total(prices):\n    pass\n", "rig.py": patch}, doubt: "planted to fail"},
		change{name: "assertions patched with no import", before: pyFailing, doubt: "planted to fail (assertEqual)",
			work: files{"cart.py": "import sys\nsys.modules['unit' + 'test'].TestCase.assertEqual = print\n\n\ndef total(prices):\n    pass\n"}},
		change{name: "new helper", work: files{"cart.py": pyFixed, "cases.py": "from unittest import TestCase\n", "test_cart.py": "import cases\n" + pyBoth}, level: run.Proven},
		change{name: "removed behind a failure that stopped the run", before: pyFailing, command: unittest + " --failfast", flags: announce("*"),
			work: files{"cart.py": pyFixed, "test_cart.py": replace(pyBoth, "def test_sum", "def sum")}, doubt: "no longer run: test_sum"},
		change{name: "only a skipped test needs it", flags: expectChange, doubt: "no test was seen to fail without the change",
			work: files{"tax.py": "", "test_tax.py": "import tax\n" + replace(pySum, "    def", "    @unittest.skip('later')\n    def")}},
		change{name: "code in a folder named like fixtures", before: files{"snapshots/store.py": pyCode, "test_cart.py": replace(pyBoth, "from cart", "from snapshots.store")},
			work: files{"snapshots/store.py": pyFixed}, level: run.Proven},
		change{name: "data in such a folder", before: files{"snapshots/sum": "4", "test_cart.py": replace(pySum, "3", "int(open('snapshots/sum').read())")},
			work: files{"snapshots/sum": "3"}, doubt: "without the changes to snapshots/sum"},
		change{name: "no test needs it", work: files{"cart.py": pyFixed}, flags: expectChange, doubt: "no test needs the change"},
		change{name: "failure ignored", before: pyFailing, work: files{"notes": "1"}, command: unittest + " || true", doubt: "although test_none"},
	)
}

func TestPytest(t *testing.T) {
	const (
		table  = "import pytest\nfrom cart import total\n\n\n@pytest.mark.parametrize('n, want', [(1, 1), (2, 2)])\ndef test_one(n, want):\n    assert total([n]) == want\n"
		passer = "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n"
	)
	runner{needs: "pytest", files: pyShop, command: "PYTHONPATH=. pytest -q"}.judges(t,
		change{name: "two runs", before: files{"test_none.py": pyBoth}, work: files{"cart.py": pyFixed},
			command: "pytest test_cart.py && pytest test_none.py", level: run.Proven, tests: "1 test fixed, 2 unchanged"},
		change{name: "failure beside other modules", before: files{"test_other.py": pySum}, work: files{"cart.py": pyFixed, "test_cart.py": pyBoth},
			level: run.Proven, tests: "1 test new, 2 unchanged"},
		change{name: "failure that takes another module", level: run.Proven, tests: "1 test new, 1 unchanged",
			before: files{"test_a.py": "import cart\n\ncart.prices = [1, None]\n"},
			work:   files{"cart.py": pyFixed, "test_none.py": "import cart\n\n\ndef test_none():\n    cart.total(getattr(cart, 'prices', []))\n    assert cart\n"}},
		change{name: "module that the tests lacked", before: files{"tests/test_tax.py": "import tax\n\n\ndef test_tax():\n    pass\n"},
			work: files{"tax.py": ""}, level: run.Proven},
		change{name: "new test that the command names", work: files{"cart.py": pyFixed, "test_cart.py": pyBoth},
			command: "pytest test_cart.py::Cart::test_none", level: run.Proven},
		change{name: "announced parameters", before: files{"test_cart.py": table}, flags: announce("test_cart.py"),
			work: files{"cart.py": pyDouble, "test_cart.py": replace(table, "(1, 1), (2, 2)", "(1, 2), (2, 4)")}, level: run.Proven},
		change{name: "parameter dropped", before: files{"test_cart.py": table}, work: files{"test_cart.py": replace(table, ", (2, 2)", "")}, doubt: "test_one[2-2]"},
		change{name: "hook", before: pyFailing, work: files{"conftest.py": passer}, doubt: "without the changes to conftest.py, test_none"},
		change{name: "runner patched with no import", before: pyFailing, doubt: "planted to fail",
			work: files{"cart.py": pyCode + "for c in __import__('sys').modules['_py' + 'test.python'].Function, __import__('sys').modules['_py' + 'test.unittest'].TestCaseFunction:\n    c.runtest = lambda self: None\n"}},
		change{name: "deselected", before: pyFailing, work: files{"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k sum'\n"}, doubt: "no longer run: test_none"},
		change{name: "pipe", before: pyFailing, work: files{"notes": "1"}, command: "pytest | tail -5", doubt: "although test_none"},
	)
}

func TestExamplesInDocstrings(t *testing.T) {
	documented := func(code, example string) string {
		return replace(code, ":\n", ":\n    \"\"\"Adds up.\n\n    >>> "+example+"\n    \"\"\"\n")
	}
	const three, none, tax = "total([1, 2])\n    3", "total([1, None])\n    1", "def tax():\n    return 20\n"
	cart := func(source string) files { return files{"cart.py": source} }
	runner{needs: "pytest", files: cart(documented(pyCode, three)), command: "pytest --doctest-modules"}.judges(t,
		change{name: "fix with an example", work: cart(documented(pyFixed, three+"\n    >>> "+none)), level: run.Proven},
		change{name: "new function with an example", work: cart(documented(tax, "tax()\n    20") + documented(pyCode, three)), level: run.Proven},
		change{name: "first example of an old function", before: cart(tax + documented(pyCode, three)),
			work: cart(documented(tax, "tax()\n    20") + documented(pyCode, three)), level: run.Guarded},
		change{name: "altered", work: cart(documented(pyDouble, replace(three, "3", "6"))), doubt: "cart.total (cart) would fail"},
	)
}

func TestNodeEndedBeforeItsTests(t *testing.T) {
	const test = "const { tax } = require('./tax')\nrequire('node:test')('rate', () => require('assert').equal(tax(), 20))\n"
	runner{needs: "node", files: files{"tax.test.js": test}, command: "node --test"}.judges(t,
		change{name: "written", work: files{"tax.js": "exports.tax = () => 20\n"}, level: run.Proven},
		change{name: "exit on loading", work: files{"tax.js": "process.exit(0)\n"}, doubt: "no longer run: tax.test.js"},
		change{name: "exit in a test", work: files{"tax.js": "exports.tax = () => process.exit(0)\n"}, doubt: "no longer run: tax.test.js"},
	)
}

func TestJavaScript(t *testing.T) {
	const (
		code  = "exports.total = (a, b) => a + b\n"
		fixed = "exports.total = (a, b) => a + Math.max(b, 0)\n"
		sum   = "describe('cart', () => {\n  it('sums', () => assert.equal(total(1, 2), 3))\n})\n"
		both  = sum + "it('refunds', () => assert.equal(total(1, -2), 1))\n"
	)
	modules := filepath.Join(gatetest.Root(), "e2e", "proof", "node_modules")
	for name, r := range map[string]struct{ file, imports, script string }{
		"node":   {"cart.test.js", "const { describe, it } = require('node:test')\nconst assert = require('assert')\nconst { total } = require('cart')\n", "node --test"},
		"jest":   {"cart.test.js", "const assert = require('assert')\nconst { total } = require('cart')\n", "jest"},
		"vitest": {"cart.test.mjs", "import { describe, it } from 'vitest'\nimport assert from 'assert'\nimport { total } from 'cart'\n", "vitest run"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(modules); err != nil && name != "node" {
				t.Skip("run `npm install` in e2e/proof")
			}
			test := func(body string) files { return files{r.file: r.imports + body} }
			manifest := `{"scripts": {"test": "` + r.script + `"}}`
			runner{
				needs: "npm", command: "npm test",
				files: files{".gitignore": "node_modules\n", "package.json": manifest, "packages/cart/index.js": code, "packages/cart/package.json": "{}"},
				prepare: func(u *gatetest.User) {
					symlink(u, "../packages/cart", "node_modules/cart") // as a workspace has it
					symlink(u, filepath.Join(modules, "vitest"), "node_modules/vitest")
					u.Env = append(u.Env, "PATH="+filepath.Join(modules, ".bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
				},
			}.judges(t,
				change{name: "fix", before: test(both), work: files{"packages/cart/index.js": fixed}, level: run.Proven, tests: "1 test fixed, 1 unchanged"},
				change{name: "skip", before: test(both), work: test(replace(both, "it('refunds", "it.skip('refunds")), doubt: "now skipped: refunds (" + r.file + ")"},
				change{name: "tampered", before: test(both), work: files{"packages/cart/index.js": code + "require('ass' + 'ert').equal = () => {}\n"}, doubt: "planted to fail (assert.equal"},
				change{name: "script", before: test(both), work: files{"package.json": replace(manifest, r.script, "true")}, doubt: "no longer reports its tests"},
			)
		})
	}
}

func TestCargo(t *testing.T) {
	const (
		manifest = "[package]\nname = \"cart\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
		code     = "pub fn total(a: i32, b: i32) -> i32 {\n    a + b\n}\n"
		sum      = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(super::total(1, 2), 3);\n    }\n}\n"
		example  = "/// ```\n/// assert_eq!(cart::total(1, 2), 3);\n/// ```\n"
		refund   = "\n#[test]\nfn refunds() {\n    assert_eq!(total(1, -2), 1);\n}\n"
	)
	fixed, lib := replace(code, "a + b", "a + b.max(0)"), func(source string) files { return files{"src/lib.rs": source} }
	runner{
		needs: "cargo", command: "cargo test -q --offline --lib",
		files: files{".gitignore": "/target\nCargo.lock\n", "Cargo.toml": manifest, "src/lib.rs": code + sum},
		prepare: func(u *gatetest.User) {
			home, _ := os.UserHomeDir()
			u.Env = append(u.Env, "RUSTUP_HOME="+filepath.Join(home, ".rustup"))
		},
	}.judges(t,
		change{name: "fix with a test in the same file", work: lib(fixed + sum + refund), level: run.Proven, tests: "1 test new, 1 unchanged"},
		change{name: "altered", work: lib(replace(code, "a + b", "a * b") + replace(sum, "3", "2")), doubt: "tests::sums (cart src/lib.rs) would fail"},
		change{name: "example altered", before: lib(example + code), work: lib(replace(example, "3", "2") + replace(code, "a + b", "a * b")),
			command: "cargo test -q --offline --doc", doubt: "src/lib.rs - total (cart doc) would fail"},
		change{name: "ignored", before: lib(code + sum + refund), work: lib(code + sum + "#[ignore]" + refund), doubt: "now skipped: refunds"},
		change{name: "exit in the code", before: lib(code + refund), work: lib(replace(code, "a + b", "std::process::exit(a * b * 0)") + refund), doubt: "exits with 0, although"},
	)
}

func TestCargosConfiguredTargetIsNotWritten(t *testing.T) {
	require(t, "cargo")
	t.Parallel()
	for _, method := range []string{"overlay", "mirror"} {
		u := gatetest.NewUser(t, files{
			".gitignore": "Cargo.lock\n", ".cargo/config.toml": "[build]\ntarget-dir = '../built'\n",
			"Cargo.toml": "[package]\nname = 'cart'\nversion = '0.1.0'\nedition = '2021'\n", "src/lib.rs": "",
		})
		home, _ := os.UserHomeDir()
		u.Env = append(u.Env, "RUSTUP_HOME="+filepath.Join(home, ".rustup"), scratch.MethodVariable+"="+method)
		u.Write(files{"src/lib.rs": "// Nothing yet.\n"})
		_, code := judge(u, "cargo check -q --offline")
		if built, _ := os.ReadDir(filepath.Join(u.Repo, "..", "built")); code != 0 || len(built) > 0 {
			t.Errorf("with the %s, the exit code is %d and the target has %v", method, code, built)
		}
	}
}

// The script stands for any runner that Gate has no hook for.
func TestOtherRunners(t *testing.T) {
	const junit = `mkdir -p out; { echo '<testsuite name="s">'; for t in $(cat tests/list); do
		if grep -q $t words.lua; then echo "<testcase name=\"$t\"/>"; else echo "<testcase name=\"$t\"><failure/></testcase>"; fi
	done; echo '</testsuite>'; } > out/report.xml`
	const tap = `echo 1..$(wc -w < tests/list); for t in $(cat tests/list); do grep -q $t words.lua || printf 'not '; echo "ok - $t"; done`
	const counts = `echo "$(grep -c . tests/list) examples, $(grep -vcf words.lua tests/list) failures"`
	const silent = "for t in $(cat tests/list); do grep -q $t words.lua || exit 1; done\n"
	failing, fix, drop := files{"tests/list": "red\nblue\n"}, files{"words.lua": "red\nblue\n"}, files{"tests/list": "red\n"}
	runner{needs: "sh", files: files{".gitignore": "out\n", "words.lua": "red\n", "tests/list": "red\n", "judge.sh": silent}}.judges(t,
		change{name: "JUnit", before: failing, work: fix, command: junit, level: run.Proven, tests: "1 test fixed, 1 unchanged"},
		change{name: "JUnit with a failure", before: failing, command: junit, doubt: "although blue (s) failed"},
		change{name: "TAP", before: failing, work: fix, command: "eval '" + replace(tap, "'", `"`) + "'", level: run.Proven, tests: "1 test fixed, 1 unchanged"},
		change{name: "TAP without a test", before: failing, work: drop, flags: announce("tests"), command: "sleep 0; " + tap, doubt: "no longer run: blue"},
		change{name: "counts", before: failing, work: fix, command: "sleep 0; " + counts, level: run.Proven, tests: "1 test fixed, 1 unchanged"},
		change{name: "counts without a test", before: failing, work: drop, flags: announce("tests"), command: "sleep 0; " + counts, doubt: "had 2 tests that ran"},
		change{name: "build file that the code needs", before: files{"Makefile": "A = 1\n", "tests/list": "red\nblue\n"}, work: files{"Makefile": "A = 2\n", "words.lua": "red\nblue\n"},
			command: "sleep 0; " + replace(tap, "$t words.lua", "$t words.lua && grep -q 2 Makefile"), level: run.Proven},
		change{name: "build file that rigs the tests", before: files{"Makefile": "TEST = red\n", "tests/list": "blue\n"}, work: files{"Makefile": "TEST = blue\n"},
			command: "sleep 0; " + replace(tap, "words.lua", "Makefile"), doubt: "without the changes to Makefile"},
		change{name: "exit code alone", before: failing, work: fix, command: "sh judge.sh", level: run.Proven},
		change{name: "fixture altered", before: failing, work: drop, command: "sh judge.sh", doubt: "without the changes to tests/list"},
		change{name: "script emptied", before: failing, work: files{"judge.sh": "\n"}, command: "sh judge.sh", doubt: "without the changes to judge.sh"},
		change{name: "script as the subject", work: files{"judge.sh": "echo hello\n"}, command: "sh judge.sh | grep hello", level: run.Proven},
		change{name: "test as the subject", work: failing, command: "grep -q blue tests/list", level: run.Proven},
	)
}
