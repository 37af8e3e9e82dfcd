package timeline

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	"gate/domain/fault"
	"gate/domain/schema"
	"gate/domain/text"
)

// Contract is the schema of a Plan.
var Contract = sync.OnceValue(schema.For[Plan])

// maxFalseStarts bounds the search for JSON in an answer full of braces.
const maxFalseStarts = 200

// ReadAnswer finds the plan in an agent's answer: the last JSON object that has
// milestones, whatever prose or fences surround it. Problems are the ways in
// which that object breaks the contract.
func ReadAnswer(answer string) (plan Plan, problems []string, err error) {
	found, cut := lastPlan(answer)
	switch {
	case cut:
		return plan, nil, fault.New(fault.ProviderOutputIncomplete, "the answer ends in the middle of its JSON; send the whole plan")
	case strings.TrimSpace(answer) == "":
		return plan, nil, fault.New(fault.ProviderOutputIncomplete, "the answer is empty; send the plan as one JSON object")
	case found == nil:
		return plan, nil, fault.New(fault.ProviderOutputInvalid,
			"the answer (%q) holds no JSON object with \"milestones\"; send the plan as one JSON object", text.Head(text.Line(answer), 120))
	}
	for _, f := range schema.Decode(Contract(), found, &plan) {
		problems = append(problems, f.String())
	}
	return plan, problems, nil
}

func lastPlan(answer string) (found json.RawMessage, cut bool) {
	const marker = `"milestones"`
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		start := strings.IndexByte(answer, '{')
		if start < 0 {
			break
		}
		answer = answer[start:]
		var object struct{ Milestones json.RawMessage }
		decoder := json.NewDecoder(strings.NewReader(answer))
		err := decoder.Decode(&object)
		switch {
		case err == nil && object.Milestones != nil:
			found, answer = json.RawMessage(answer[:decoder.InputOffset()]), answer[decoder.InputOffset():]
		case errors.Is(err, io.ErrUnexpectedEOF) && strings.Contains(answer, marker):
			return nil, true
		default:
			// The plan may also sit inside a wrapper, so look within.
			answer, falseStarts = answer[1:], falseStarts+1
		}
	}
	return found, false
}
