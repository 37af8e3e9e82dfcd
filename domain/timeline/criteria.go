package timeline

import (
	"strings"

	"gate/domain/text"
)

const (
	maxCriteriaPerStep = 50
	maxCriterionLength = 1000
)

// A Criterion is one thing that a step must have done. With neither Test nor File, the reviewer judges it.
type Criterion struct {
	Text string `json:"text"`
	Test string `json:"test,omitempty" jsonschema_description:"In the name of a test that must pass."`
	File string `json:"file,omitempty" jsonschema_description:"Must change."`
}

func (d *drafter) criteria(key string, asked []Criterion) (criteria []Criterion) {
	if len(asked) > maxCriteriaPerStep {
		d.fail("%s has %d criteria, and may have %d", key, len(asked), maxCriteriaPerStep)
		return nil
	}
	for _, c := range asked {
		c.Text, c.Test = strings.TrimSpace(c.Text), strings.TrimSpace(c.Test)
		d.limit(key, "criterion", c.Text, maxCriterionLength)
		d.limit(key, "criterion's test", c.Test, maxCriterionLength)
		if c.Text == "" {
			d.fail("%s has a criterion with no text (%q)", key, text.Head(c.Test+c.File, 100))
		}
		if c.File != "" {
			c.File = strings.Join(d.scope(key, []string{c.File}), "")
		}
		criteria = append(criteria, c)
	}
	return criteria
}
