package annotate

import (
	"cmp"
	"net/url"
	"slices"

	"gate/domain/checks"
	"gate/tools/everyday"
)

// A Log is a file of SARIF 2.1.0: https://docs.oasis-open.org/sarif/sarif/v2.1.0/sarif-v2.1.0.html.
type Log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool struct {
		Driver struct {
			Name    string `json:"name"`
			Version string `json:"version"`
			Rules   []rule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []invocation `json:"invocations"`
	Results     []finding    `json:"results"`
}

type rule struct {
	ID string `json:"id"`
}

type invocation struct {
	Successful    bool      `json:"executionSuccessful"`
	Notifications []finding `json:"toolExecutionNotifications,omitempty"`
}

// A finding is a result, or without a rule and a location a notification.
type finding struct {
	RuleID    string     `json:"ruleId,omitempty"`
	Level     string     `json:"level"`
	Message   message    `json:"message"`
	Locations []location `json:"locations,omitempty"`
}

type message struct {
	Text string `json:"text"`
}

type location struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
			EndLine   int `json:"endLine,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF returns a log with a result for each problem, and a warning for untested lines.
func SARIF(result everyday.Result, version string) Log {
	ran := invocation{Successful: true}
	for _, warning := range warnings(result) {
		ran.Notifications = append(ran.Notifications, finding{Level: "warning", Message: message{warning}})
	}
	r := run{Invocations: []invocation{ran}}
	driver := &r.Tool.Driver
	driver.Name, driver.Version = "Gate", version
	add := func(kind, level, text, path string, line, endLine int) {
		if !slices.Contains(driver.Rules, rule{kind}) {
			driver.Rules = append(driver.Rules, rule{kind})
		}
		// GitHub refuses a whole log in which one result has no location.
		var at location
		at.Physical.Artifact.URI = (&url.URL{Path: cmp.Or(path, checks.File)}).String()
		at.Physical.Region.StartLine, at.Physical.Region.EndLine = max(line, 1), endLine
		r.Results = append(r.Results, finding{kind, level, message{text}, []location{at}})
	}
	for _, p := range result.Problems {
		add(p.Kind, "error", words(p), p.Path, p.Line, 0)
	}
	for _, u := range result.Proof.Gaps() {
		add(string(u.Reason), "warning", u.Why(), u.Path, u.Line, u.EndLine)
	}
	return Log{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []run{r}}
}
