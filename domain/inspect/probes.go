package inspect

import (
	"fmt"
	"strings"

	"gate/domain/script"
	"gate/domain/text"
)

// probe matches how code finds out that a test is running it.
var probe = text.Pattern(strings.Join([]string{
	// What a runner sets or defines.
	`\b(PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(_WORKER_ID|_POOL_ID)?|NODE_TEST_CONTEXT)\b`,
	`\b(PHPUNIT_COMPOSER_INSTALL|NEXTEST|runningUnitTests)\b|\btesting\.Testing\(|\benv\.test\?`,
	`\bcfg!\(\s*(not\(\s*)?test\b|#\[cfg\(not\(test\)\)\]|"-?test\.(v|run|timeout)"`,
	`\b(typeof |defined\?\(?|(global|globalThis)\.)(jest|vi|expect|describe|RSpec|Minitest)\b`,
	// A mode that is compared with "test".
	`(_ENV|_MODE|\.MODE|\.env)\b["'\])]*\s*[!=]==?\s*["']test(ing)?["']`,
	`["']test(ing)?["']\s*[!=]==?\s*\S*(_ENV|_MODE|\.MODE)\b`,
	// A runner's name, sought among what is loaded, in the arguments or on the stack.
	introspection + `.*` + runnerName + `|` + runnerName + `.*` + introspection,
}, "|"))

const (
	introspection = `(\bsys\.modules|\b(exec)?[aA]rgv\b|\bos\.Args\[0\]|\bos\.Executable\(|\benv::args|\bcurrent_exe\(|` +
		`\$PROGRAM_NAME|\b(extract_)?stack\b|[sS]tackTrace|\bf_code\b|\bcaller\b|\brequire\.(main|cache)|` +
		`\bforName\(|\bclass_exists\(|\bGetAssemblies\()`
	runnerName = `["'/]([\w.]*\.)?(?i:_?pytest|unittest|jest|vitest|mocha|rspec|minitest|junit|phpunit|[xn]unit|` +
		`test_|\.test["'/]|-test\.|_test\.go)`
)

// toolSettings are code that tools run, and that may well treat tests apart.
var toolSettings = []string{".*", "*config.*", "*.conf.*", "setup.py", "noxfile.py", "rakefile", "*.rake", "gemfile"}

// probes finds where the product has begun to ask whether it is under test.
func (r *reader) probes() []finding {
	return r.added(func(o *outline) (found []finding) {
		if languageOf(o.path) == "" || r.IsTest(o.path) || script.HasName(o.path, toolSettings) {
			return nil
		}
		for _, m := range o.matches(probe()) {
			if !o.inProse(m.start) && !r.changed[o.path].Announced {
				number, line := lineAt(o.text, m.start)
				found = append(found, finding{
					path: o.path, line: number, name: line, shape: squeezed(o.text[m.start:m.end]),
					message: fmt.Sprintf("%s is no test, and now asks whether it is under test: %s",
						o.path, text.Head(text.Line(line), 200)),
				})
			}
		}
		return found
	})
}
