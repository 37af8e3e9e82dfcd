// Package annotate writes the problems of a check in the forms that put them beside their lines.
package annotate

import (
	"fmt"
	"strings"

	"gate/tools/everyday"
)

// The escapes of a workflow command, as in actions/toolkit's command.ts.
var (
	inMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	inProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub returns a workflow command for each problem, and a warning for untested lines and for each check that
// could not run.
func GitHub(result everyday.Result) string {
	var b strings.Builder
	for _, p := range result.Problems {
		b.WriteString("::error ")
		if p.Path != "" {
			fmt.Fprintf(&b, "file=%s,", inProperty.Replace(p.Path))
		}
		if p.Path != "" && p.Line > 0 {
			fmt.Fprintf(&b, "line=%d,", p.Line)
		}
		title := strings.TrimSpace(p.Check + " " + p.Kind)
		fmt.Fprintf(&b, "title=%s::%s\n", inProperty.Replace(title), inMessage.Replace(words(p)))
	}
	for _, u := range result.Proof.Gaps() {
		fmt.Fprintf(&b, "::warning file=%s,line=%d,endLine=%d,title=%s::%s\n",
			inProperty.Replace(u.Path), u.Line, u.EndLine, u.Reason, inMessage.Replace(u.Why()))
	}
	for _, warning := range warnings(result) {
		fmt.Fprintf(&b, "::warning::%s\n", inMessage.Replace(warning))
	}
	return b.String()
}

func words(p everyday.Problem) string { return strings.TrimSpace(p.Message + "\n" + p.Detail) }

// warnings say what the result does not rest on.
func warnings(result everyday.Result) (all []string) {
	for _, c := range result.Checks {
		if c.CannotRun != "" {
			all = append(all, fmt.Sprintf("The check %s cannot run here: %s", c.Name, c.CannotRun))
		}
	}
	if untried := result.Proof.Untried(); untried != "" {
		all = append(all, untried)
	}
	return append(all, result.Notes...)
}
