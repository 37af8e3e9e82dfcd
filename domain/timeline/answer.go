package timeline

import (
	"strings"
	"sync"

	"gate/domain/fault"
	"gate/domain/schema"
	"gate/domain/text"
)

// Contract is the schema of a Plan.
var Contract = sync.OnceValue(schema.For[Plan])

// ReadAnswer finds the plan in an agent's answer: the last JSON object that has
// milestones, whatever prose or fences surround it. Problems are the ways in
// which that object breaks the contract.
func ReadAnswer(answer string) (plan Plan, problems []string, err error) {
	found, cut := schema.LastObject(answer, "milestones")
	switch {
	case cut:
		return plan, nil, fault.New(fault.ProviderOutputIncomplete, "the answer ends in the middle of the plan; send the whole plan")
	case strings.TrimSpace(answer) == "":
		return plan, nil, fault.New(fault.ProviderOutputIncomplete, "the answer is empty; send the plan as one JSON object")
	case found == nil:
		return plan, nil, fault.New(fault.ProviderOutputInvalid,
			"the answer (%q) holds no plan; send it as one JSON object with \"milestones\"",
			text.Head(text.Line(answer), 120))
	}
	for _, f := range schema.Decode(Contract(), found, &plan) {
		problems = append(problems, f.String())
	}
	return plan, problems, nil
}
