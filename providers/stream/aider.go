package stream

import (
	"strconv"
	"strings"

	"gate/domain/agent"
	"gate/domain/text"
)

var aiderUsage = text.Pattern(
	`^Tokens: ([\d.]{1,9}k?) sent,.* ([\d.]{1,9}k?) received\.(?: Cost: \$([\d.]{1,9}) message)?`)

// Aider reads the prose of `aider --no-pretty`, which exits with 0 even when the model fails.
func Aider(t *Turn, line []byte) {
	s := strings.TrimSpace(string(line))
	if path, ok := strings.CutPrefix(s, "Applied edit to "); ok {
		t.call("edit", value(path))
		t.result("", false)
	} else if m := aiderUsage().FindStringSubmatch(s); m != nil {
		t.Failure = "" // a retry went through
		t.use(agent.Usage{InputTokens: int64(aiderNumber(m[1])), OutputTokens: int64(aiderNumber(m[2])), CostUSD: aiderNumber(m[3])})
	} else if kind, _, _ := strings.Cut(s, ":"); strings.HasPrefix(kind, "litellm.") && strings.HasSuffix(kind, "Error") {
		t.fail(s)
	} else {
		Plain(t, line)
	}
}

// aiderNumber reads a rounded figure such as 2.5k.
func aiderNumber(s string) float64 {
	n, _ := strconv.ParseFloat(strings.Replace(s, "k", "e3", 1), 64)
	return n
}
