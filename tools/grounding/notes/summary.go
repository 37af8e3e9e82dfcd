package notes

import (
	"strings"

	"gate/domain/run"
	"gate/domain/text"
)

// A Remark is a note as a step's agent writes it.
type Remark struct{ Node, Body string }

// These bound what one step may leave.
const maxRemarks, maxRemarkBytes = 3, 600

// InSummary finds the remarks in an agent's last words.
func InSummary(summary string) (remarks []Remark) {
	for _, m := range run.NoteLine.FindAllStringSubmatch(summary, maxRemarks) {
		remarks = append(remarks, Remark{
			text.Head(m[1], maxRemarkBytes), text.Head(strings.TrimSpace(m[2]), maxRemarkBytes),
		})
	}
	return remarks
}
