package providers

import (
	"cmp"
	"regexp"
	"strings"

	"gate/domain/fault"
	"gate/domain/text"
)

// Few agents have codes for these failures, so their words must tell.
const (
	statusWords     = `(?i)(^|(status|code|error|http|details)\W{1,3})` // and not a line number
	usageLimitWords = statusWords + `429\b|(usage|rate|session|weekly|spend)[ _-]?limit|hit your .{0,20}limit|too many requests|` +
		`(exceeded|exhausted|insufficient).{0,20}quota|quota.{0,20}(exceeded|exhausted)|credit balance|(insufficient|out of) credits`
	signedOutWords = statusWords + `401\b|unauthori[sz]ed|unauthenticated|authentication[ _]?(required|failed|error)|auth (type|method)|` +
		`(not|please) (logged|signed|log|sign) ?in|/login|api[ _-]?key (is )?(missing|not|invalid)|(invalid|incorrect|missing|no|specify the) \S*api[ _-]?key`
)

// failure words an agent's own reason as a fault. Without a code, it infers one.
func (l *launch) failure(code fault.Code, reason string) error {
	if code == "" || code == fault.ProviderFailed {
		code = infer(reason)
	}
	reason = strings.TrimSuffix(text.Head(text.Line(reason), quotedBytes+500), ".")
	switch code {
	case fault.ProviderSignedOut:
		return fault.New(code, "%s is not signed in (%s); %s", l.Name, reason, l.signIn())
	case fault.ProviderUsageLimit:
		return fault.New(code, "%s has reached a usage limit (%s); wait for it to reset, or choose another agent", l.Name, reason)
	case fault.BudgetExceeded:
		return fault.New(code, "%s has spent the run's budget (%s); raise limits.cost_usd in config.toml, or split the step", l.Name, reason)
	}
	return fault.New(code, "%s failed: %s; try again, or choose another agent", l.Name, reason)
}

func infer(reason string) fault.Code {
	switch {
	case regexp.MustCompile(usageLimitWords).MatchString(reason):
		return fault.ProviderUsageLimit
	case regexp.MustCompile(signedOutWords).MatchString(reason):
		return fault.ProviderSignedOut
	}
	return fault.ProviderFailed
}

func (l *launch) signIn() string {
	return "run `" + cmp.Or(l.entry.Login, l.Name) + "` in a terminal and sign in"
}

// incomplete is the fault of a draft that was cut short.
func (l *launch) incomplete(why string) error {
	return fault.New(fault.ProviderOutputIncomplete, "%s stopped before its answer was complete (%s); try again with a smaller goal", l.Name, why)
}
