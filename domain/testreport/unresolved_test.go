package testreport

import (
	"strings"
	"testing"
)

// FILE is the place of each error. The test's own file has called it.
func TestAnUnknownNameIsHeldAgainstTheFileThatHasIt(t *testing.T) {
	for name, c := range map[string]struct{ extension, output string }{
		"pytest":      {".py", "t/a.py:3: \n_ _ _\n>   f()\nE   NameError: name 'f' is not defined\n\nFILE:2: NameError"},
		"short":       {".py", "t/a.py:3: in g\n    h()\nFILE:2: in h\n    import x\nE   ModuleNotFoundError: No module named 'x'"},
		"a fixture":   {".py", "file /my shop/FILE, line 1\n  def test_a(f):\nE       fixture 'f' not found\n\n/my shop/FILE:1"},
		"unittest":    {".py", "  File \"/s/t/a.py\", line 4, in g\n  File \"/s/FILE\", line 4, in h\r\nImportError: cannot import name 'f'\r\n"},
		"node":        {".js", "ReferenceError: f is not defined\n    at h (/my shop/FILE:2:17)\n    at /my shop/t/a.js:4:8"},
		"jest":        {".js", "Error: Cannot find module './x'\n    at r (/s/node_modules/j/index.js:1:1)\n    at h (/s/FILE:2:1)"},
		"a module":    {".mjs", "Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/s/x.js' imported from /my shop/FILE\n"},
		"minitest":    {".rb", "NameError: uninitialized constant X\n    /s/FILE:1:in `h'\n    /s/t/a.rb:5:in `g'"},
		"php":         {".php", "PHP Fatal error:  Uncaught Error: Call to undefined function f() in /s/FILE:1\n#0 /s/t/a.php(1): h()"},
		"sh":          {".sh", "./FILE: 1: f: not found\n"},
		"bash":        {".sh", "FILE: line 1: f: command not found\n"},
		"cc":          {".c", "In file included from t/a.c:1:\nFILE:1:19: error: 'f' undeclared"},
		"the linker":  {".c", "FILE:(.text+0x5): undefined reference to `f'"},
		"rustc":       {".rs", "error[E0425]: cannot find function `f` in this scope\n --> FILE:2:5"},
		"tsc":         {".ts", "FILE(2,5): error TS2304: Cannot find name 'f'."},
		"tsc, pretty": {".ts", "\x1b[96mFILE\x1b[0m:\x1b[93m1\x1b[0m:\x1b[93m1\x1b[0m - \x1b[91merror\x1b[0m TS2304: Cannot find name 'f'."},
		"javac":       {".java", "FILE:1: error: cannot find symbol\nf();\n^\n  symbol:   method f()\n1 error"},
		"an export":   {".mjs", "file:///my%20shop/FILE:1\nimport {f} from './x.mjs'\n        ^\nSyntaxError: The requested module './x.mjs' does not provide an export named 'f'"},
		"indentation": {".py", "  File \"/s/FILE\", line 2\n    f()\nIndentationError: unexpected indent"},
		"with colour": {".js", "\x1b[31mReferenceError: f is not defined\x1b[0m\n    at FILE:2:17"},
	} {
		for place, want := range map[string]bool{"t/a": true, "src/a": false} {
			output := strings.ReplaceAll(c.output, "FILE", place+c.extension)
			if got := Unresolved(output, "t/a"+c.extension, "f()"); got != want {
				t.Errorf("%s, in %s: %t", name, place, got)
			}
		}
	}
}

func TestAFailureThatTheTestMeantIsNoUnknownName(t *testing.T) {
	for output, file := range map[string]string{
		"E   ImportError: no\n\na.py:4: ImportError\n\nDuring handling of the above exception, …\n\na.py:6: Failed": "a.py",
		"a.py:2: in g\nE   AssertionError: assert 'NameError: f' == ''":                                             "a.py",
		"E   AttributeError: 'NoneType' object has no attribute 'f'\n\na.py:2: AttributeError":                      "a.py",
		"SyntaxError: Unexpected end of JSON input\n    at JSON.parse (<anonymous>)\n    at /s/a.js:4:8":            "a.js",
		"a.sh: 1: typo: not found\n": "a.sh",
		"a.py:3: \n_ _ _\n>   ???\nE   NameError: name 'typo' is not defined\n\n<string>:1: NameError":        "a.py",
		"E     File \"/s/b.py\", line 3\nE   IndentationError: unexpected indent\n\na.py:2: IndentationError": "a.py",
		`a.cpp(3): error: in "sums": check total() == 3 has failed`:                                           "a.cpp",
	} {
		if Unresolved(output, file, "f()") {
			t.Errorf("%q is held against %s", output, file)
		}
	}
}
