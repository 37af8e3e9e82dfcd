package text

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands in for a secret.
const Masked = "[masked]"

// minSecretLength keeps values such as "true" from being masked everywhere.
const minSecretLength = 8

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|_PAT|_PASS)(_|$)`)
	})
	// Each shape starts with a literal, so that most lines are passed over quickly.
	secretShapes = sync.OnceValue(func() []*regexp.Regexp {
		var shapes []*regexp.Regexp
		for _, shape := range []string{
			`sk-(ant-|proj-|or-)[\w-]{16,}`, `sk-[A-Za-z0-9]{20,}`, `sk_(live|test)_\w{16,}`, `gh[pousr]_\w{20,}`, `github_pat_\w{20,}`,
			`glpat-[\w-]{20,}`, `xox[abprs]-[\w-]{10,}`, `AKIA[0-9A-Z]{16}`, `AIza[\w-]{30,}`, `npm_[A-Za-z0-9]{30,}`,
			`eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}`, `Bearer [\w.~+/=-]{16,}`,
		} {
			shapes = append(shapes, regexp.MustCompile(shape))
		}
		return shapes
	})
	urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://([^/\s:@]+):[^/\s@]+@`) })
)

// A Masker hides secrets: the values that it was told of, and well-known kinds of token.
type Masker struct{ values *strings.Replacer }

// NewMasker takes "NAME=value" entries, as an environment or a .env file has
// them, and masks the values of those whose names suggest a secret.
func NewMasker(entries []string) Masker {
	var secrets []string
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		if value = strings.Trim(value, " \t\r\"'"); len(value) >= minSecretLength && secretName().MatchString(strings.TrimSpace(name)) {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, Masked)
	}
	return Masker{strings.NewReplacer(pairs...)}
}

// Mask returns s without its secrets.
func (m Masker) Mask(s string) string {
	s = m.values.Replace(s)
	for _, shape := range secretShapes() {
		if prefix, _ := shape.LiteralPrefix(); strings.Contains(s, prefix) {
			s = shape.ReplaceAllLiteralString(s, Masked)
		}
	}
	if strings.Contains(s, "://") {
		s = urlPassword().ReplaceAllString(s, "://$1:"+Masked+"@")
	}
	return s
}
